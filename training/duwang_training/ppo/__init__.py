"""PPO on Stable-Baselines3, for any game. `run`, `learner` and `in_process` import no torch."""
