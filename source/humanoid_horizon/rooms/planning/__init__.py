"""Path planning and base placement for the approach and the carry."""
