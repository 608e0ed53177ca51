"""The vector store: Qdrant, in process or as a server."""
