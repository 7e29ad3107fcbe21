"""A CPU fast path for Isaac Lab's Warp camera renderer."""
