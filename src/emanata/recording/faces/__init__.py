"""Faces: found, measured, followed, and matched to the voice."""
