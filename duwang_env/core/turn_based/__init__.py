"""Games in plain Python: the class that an author writes, and all that is made from it."""
