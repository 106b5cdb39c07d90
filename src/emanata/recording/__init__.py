"""Video and audio to script."""
