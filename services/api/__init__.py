"""The REST API: a router for each feature."""
