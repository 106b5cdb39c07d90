"""From words, sound and a face's motion to vectors."""
