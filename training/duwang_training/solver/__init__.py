"""Exact answers for small games of two seats: equilibria and best responses."""
