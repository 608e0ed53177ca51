"""Live runs: frames in; the current step, what comes next, warnings and a report out."""
