"""The doors: the REST API and the CLI. They parse, call and present."""
