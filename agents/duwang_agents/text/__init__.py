"""Agents that are shown a game as text, such as language models."""
