"""Checks of a scene's geometry and feasibility."""
