"""Import of motion capture, and its retargeting to a robot."""
