"""What the page can ask for, a module for each subject."""
