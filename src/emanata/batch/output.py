"""The released way to save a script into an output folder. New code uses `emanata.project.Project`."""

from pathlib import Path

from emanata.project import Project
from emanata.script import Script


class Output:
    """An output folder into which a script is merged and then written."""

    def __init__(self, folder: Path) -> None:
        self._project = Project(folder)
        self._project.check()
        self.folder, self.path, self._started = folder, self._project.path, self._project.read()

    def merge(self, script: Script, edits: object = None) -> Script:
        """Merge `script` with the corrections that the folder holds. `edits` is ignored."""
        self._started = self._project.read()
        return self._project.merge(script.model_copy(deep=True), self._started).script

    def write(self, script: Script) -> Script:
        """Save a merged script and its report."""
        return self._project.save(script, self._started, "read")
