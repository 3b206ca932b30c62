"""A user's dual beside the derived one: whether they are the same, and where they differ."""
