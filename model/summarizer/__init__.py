"""Which moments of a video belong in its summary: an untrained default, and a model to train."""
