"""Finds what is wrong with a library, its indexes and its surroundings. It mends nothing."""
