"""Scene files, the shape catalog, room generation, path planning and scene validation. None imports a simulator."""
