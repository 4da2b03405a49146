"""A network that scores each legal move by its properties, and so plays any content."""
