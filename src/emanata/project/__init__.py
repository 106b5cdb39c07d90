"""An output folder. The commands, the Python API and the studio open, change and save one only through here.

- `folder` is the entry point, and holds the lock. An `edition` is one state of the script, and `history`
  keeps the earlier ones.
- `edits` and `marks` find what a person has changed, and `migration` fills in what version 1 did not record.
- `changes` are the studio's edits, which `draft` applies. `cutting` splits, joins and retimes lines.
- `merge` combines a run's result with the saved script. `identity` matches scenes and `lines` matches lines,
  both through `pairing`. `fields` chooses each value, and `voices` numbers the unnamed speakers.
- `importing` brings an edited table back.
- `pictures` puts cleaned pages in place, and `account` logs the summary of a run.
"""

from emanata.project.folder import Project, open_script

__all__ = ["Project", "open_script"]
