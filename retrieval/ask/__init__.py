"""Cited answers: the graph decides, the language model speaks, and the evidence has the last word."""
