"""The local page for seeing, correcting and continuing a script."""
