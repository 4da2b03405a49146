"""Results and their reports, for any tool and any game."""
