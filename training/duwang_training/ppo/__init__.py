"""PPO on Stable-Baselines3, for any game. `run`, `exploit` and `learner` import no torch."""
