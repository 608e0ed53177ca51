"""One reader for each kind of file: a path in, records out."""
