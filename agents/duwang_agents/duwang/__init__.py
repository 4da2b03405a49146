"""Players for Duwang."""
