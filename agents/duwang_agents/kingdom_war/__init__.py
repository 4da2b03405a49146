"""Players for Kingdom War."""
