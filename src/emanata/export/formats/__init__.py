"""A module per format, named as in `FORMATS`. Each has one public function, `write(job)`."""
