"""From the text of an instruction to an object category, a landmark category and a spatial relation."""
