"""Each game's plugin, and how the game is shown to a person."""
