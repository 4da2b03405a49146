"""MaskablePPO with both seats learning. Its rollout loop and its loss are sb3-contrib's own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from duwang_agents import Agent
from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_env import InputError
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules
from duwang_training.games.duwang.restrictions import Restriction
from duwang_training.games.duwang.vec_envs import (
    ResponseGames,
    RestrictedGames,
    SelfPlayGames,
    TrainingGames,
)
from duwang_training.ppo.buffer import TwoSeatBuffer
from duwang_training.ppo.policy import LogitPolicy, SuitPolicy, TwoRolePolicy
from duwang_training.ppo.settings import Settings


class BudgetedPPO(MaskablePPO):
    """`progress` says how much of the budget is spent, from 0 to 1; the schedules follow it."""

    policy: LogitPolicy

    def __init__(
        self,
        policy: type[LogitPolicy],
        games: VecEnv,
        settings: Any,
        seed: int,
        device: torch.device | str,
        progress: Callable[[], float],
        policy_kwargs: dict[str, Any] | None = None,
        **more: Any,
    ) -> None:
        self._settings, self._progress = settings, progress
        own = {"settings": settings, "seed": derive(seed, "policy")}
        super().__init__(
            policy,
            games,
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            n_steps=settings.rollout_steps,
            batch_size=settings.minibatch,
            gamma=1,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            policy_kwargs=own | (policy_kwargs or {}),
            device=device,  # and no seed, with which SB3 would reseed the global generators
            **more,
        )

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        remaining = self._current_progress_remaining = max(0.0, 1 - self._progress())
        start, end = self._settings.entropy_start, self._settings.entropy_end
        self.ent_coef = end + (start - end) * remaining

    def _update_info_buffer(
        self, infos: list[dict[str, Any]], dones: np.ndarray | None = None
    ) -> None:
        """Self-play has no episode reward worth logging, and SB3's loop over games is slow."""

    def learner_state(self) -> Tensors:
        """The critic's weights and the optimiser's memory."""
        state = {n: each for n, each in self.policy.state_dict().items() if n.startswith("critic.")}
        for name, parameter in self.policy.named_parameters():
            memory = self.policy.optimizer.state.get(parameter, {})
            state |= {f"{name}:{slot}": each for slot, each in memory.items()}
        return {name: each.cpu().numpy() for name, each in state.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        """A checkpoint with no learner's state gives the player's weights alone."""
        parameters = dict(self.policy.named_parameters())
        weights = {f"layers.{name}": array for name, array in checkpoint.weights.items()}
        for key, array in (weights | dict(checkpoint.learner)).items():
            name, _, slot = key.partition(":")
            if name not in parameters or array.shape not in (parameters[name].shape, ()):
                raise InputError(f"the checkpoint's {key} does not fit the run's settings")
            tensor = torch.tensor(array, device=self.device)
            if slot:
                self.policy.optimizer.state[parameters[name]][slot] = tensor
            else:
                parameters[name].data.copy_(tensor)


class SelfPlayPPO(BudgetedPPO):
    """Given an `opponent`, it learns a best response to that and does not play itself. Given a
    `bar`, one seat is barred, and each of the two roles has a network of its own."""

    def __init__(
        self,
        rules: Rules,
        settings: Settings,
        seed: int,
        device: torch.device | str,
        progress: Callable[[], float],
        opponent: Agent | None = None,
        bar: Restriction | None = None,
    ) -> None:
        table = settings.games, rules, derive(seed, "games")
        games: TrainingGames
        if opponent:
            games = ResponseGames(*table, opponent)
        else:
            games = RestrictedGames(*table, bar) if bar else SelfPlayGames(*table)
        super().__init__(
            TwoRolePolicy if bar else SuitPolicy,
            games,
            settings,
            seed,
            device,
            progress,
            n_epochs=1,
            rollout_buffer_class=TwoSeatBuffer,
            rollout_buffer_kwargs={
                "games": games,
                "seed": derive(seed, "minibatches"),
                "kept_share": settings.kept_share,
            },
        )


def usable_device(name: str) -> torch.device:
    """SB3 would fall back to the CPU without a word."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return device
