"""The terms of the expert's task, in which a residual policy learns to track the scripted controller."""
