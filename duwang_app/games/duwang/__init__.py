"""A game of Duwang as a person follows it, in the browser or the terminal."""
