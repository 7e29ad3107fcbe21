"""Training runs: their directories, stored settings and resumption."""
