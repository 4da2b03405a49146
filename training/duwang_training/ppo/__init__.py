"""Self-play PPO. Only `run` and `settings` can be imported without torch."""
