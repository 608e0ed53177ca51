"""Speed and scale, each beside its alternative. One module for each row of the table."""
