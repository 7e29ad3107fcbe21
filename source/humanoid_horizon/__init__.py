"""Humanoid Horizon: one policy moves several objects in a row, in Isaac Lab."""
