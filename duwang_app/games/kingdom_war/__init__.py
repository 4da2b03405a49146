"""Kingdom War at the terminal."""
