"""Validation of task settings, and the default device and physics preset."""
