"""Stable-Baselines3 models as players. These are the only agents that need torch."""
