"""Loading of mesh files, and their decomposition into collision boxes."""
