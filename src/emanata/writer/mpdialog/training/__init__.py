"""`emanata train writer`."""
