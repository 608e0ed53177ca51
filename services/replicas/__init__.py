"""Several servers on one library: one writes, and all answer."""
