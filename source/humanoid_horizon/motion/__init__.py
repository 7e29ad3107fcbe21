"""Reference motion: the clip format, AMP features, style metrics and motion capture import. Needs no simulator."""
