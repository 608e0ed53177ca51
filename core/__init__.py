"""Records, settings, errors, the step graph and its mining. No I/O, no torch."""
