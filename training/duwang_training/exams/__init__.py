"""Exams: an agent's moves in a set of positions, against the values of all moves there."""
