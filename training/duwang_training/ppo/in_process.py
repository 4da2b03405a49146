"""Training as one step of another tool: in this process, on one thread, and with no files."""

from collections.abc import Sequence
from typing import TypedDict

from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_env.core.driver import AgentDriver
from duwang_training.ppo.learner import Encoding, Learner
from duwang_training.ppo.settings import Settings, changed


class Trained(TypedDict):
    weights: Tensors  # what plays
    critic: Tensors  # what only training uses, which may be nothing


def train_network(
    learner: Learner,
    steps: int,
    seed: int,
    start: Trained | None = None,
    settings: Settings | None = None,
    encoding: Encoding | None = None,
    opponents: Sequence[AgentDriver] = (),
) -> Trained:
    """A network after `steps` more decisions, over which the schedules run from start to end.

    The settings are by default the learner's, and their sizes are always those of `start`. With no
    `opponents` it is self-play. The same arguments give the same network.
    """
    import torch
    from stable_baselines3.common.logger import Logger

    from duwang_training.ppo.algorithm import PPO
    from duwang_training.ppo.policy import arrays

    settings = settings or (learner.start_settings if start else learner.settings)
    if start:
        settings = changed(settings, learner.architecture.dimensions(start["weights"]))
    rollout = settings.games * settings.rollout_steps

    def progress() -> float:
        """It is read after each rollout, and the last one should still teach."""
        return max(model.num_timesteps - rollout, 0) / steps

    threads_before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        encoding = encoding or learner.encoding(settings.games, seed, None)
        model: PPO = PPO(learner, settings, seed, progress, encoding, opponents)
        if start:
            critic = {f"critic.{name}": array for name, array in start["critic"].items()}
            # A critic that was given other inputs starts afresh, and soon catches up.
            shapes = {name: each.shape for name, each in model.policy.state_dict().items()}
            if any(shapes.get(name) != array.shape for name, array in critic.items()):
                critic = {}
            model.policy.restore(Checkpoint(learner.game.layout, start["weights"], {}, critic))
        model.set_logger(Logger(None, []))
        model.learn(steps)
    finally:
        torch.set_num_threads(threads_before)
    return Trained(weights=model.policy.weights(), critic=arrays(model.policy.critic))
