"""`emanata train writer`: the steps of an epoch, their loss, and the loop that can be resumed."""
