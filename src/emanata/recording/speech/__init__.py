"""Speech: where it is, what is said, and by whom."""
