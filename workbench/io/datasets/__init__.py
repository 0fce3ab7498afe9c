"""Published datasets, and the formats in which they are shared."""
