"""From one camera image to oriented boxes and walls, and the synthetic data that trains the detector."""
