"""What is kept: the library folder, and the graph and vector stores built from it."""
