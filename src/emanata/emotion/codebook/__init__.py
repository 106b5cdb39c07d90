"""A user's own labels: linear heads over an emotion model that stays as it is.

- `definition` says what a label is, and `tables` finds labels in clip tables.
- `inputs` gives the vectors that a head reads, `heads` fits and applies one, and `folds` splits its rows.
- `learning` cross-validates a label, and `report` holds the figures.
- `storage` keeps labels in a folder, with the emotion model that they were fitted on.
- `training` has the verbs for tables, and `guessing` writes labels into lines.
"""
