"""Scripts in other forms, a module for each."""
