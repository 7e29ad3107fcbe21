"""The evaluation protocol, episode results, metrics and recordings."""
