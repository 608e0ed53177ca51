"""A mixed load on a real server."""
