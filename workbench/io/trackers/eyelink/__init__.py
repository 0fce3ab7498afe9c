"""EyeLink's ASC files: a fast pass over the samples, then the lines between them."""
