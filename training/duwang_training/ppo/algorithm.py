"""MaskablePPO to a budget. Its rollout loop and its loss are sb3-contrib's own.

One update, from top to bottom:

1. `vec_envs` steps every game `rollout_steps` times, with moves that `policy` samples.
2. `buffer` works out each decision's advantage, for the seat that made it.
3. The learning rate and the entropy weight are set here, by the share of the budget that is spent.
4. MaskablePPO's `train` takes a clipped gradient step on each minibatch that `buffer` gives.
5. `monitor` checks the network, and evaluates and saves it when that is due.

Given two cores, step 4 runs beside the next rollout, which is then played by weights that are one
update old. PPO's ratio of probabilities allows for that.
"""

import copy
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_agents.players import GREEDY
from duwang_agents.sampling import pick
from duwang_env import InputError, MissingExtraError
from duwang_env.core.seeds import derive
from duwang_training.ppo.buffer import SeatBuffer
from duwang_training.ppo.policy import LogitPolicy, seeded_torch
from duwang_training.ppo.vec_envs import Inputs, SelfPlayVecEnv

# SB3 offers no public way to schedule by a clock, or to skip its slow loop over infos.
for _hook in ("_update_current_progress_remaining", "_update_info_buffer"):
    if not hasattr(MaskablePPO, _hook):
        raise MissingExtraError(
            f"training needs MaskablePPO.{_hook}, which this sb3-contrib lacks; "
            'in a clone of the project, run: pip install ".[train]"'
        )


class BudgetedPPO(MaskablePPO):
    """`progress` says how much of the budget is spent, from 0 to 1; the schedules follow it."""

    policy: LogitPolicy
    rollout_buffer: SeatBuffer
    may_overlap = False  # true where the games run without the GIL
    save_checkpoint: Callable[[Path], None]  # set by the monitor
    _updater: ThreadPoolExecutor | None = None
    _running: Future[None] | None = None

    def __init__(
        self,
        policy: type[LogitPolicy],
        games: SelfPlayVecEnv,
        settings: Any,
        seed: int,
        device: torch.device | str,
        progress: Callable[[], float],
        buffer: type[SeatBuffer] = SeatBuffer,
        dtype: torch.dtype = torch.float32,
        **policy_options: Any,
    ) -> None:
        self._settings, self._progress = settings, progress
        self._game, self._seed = games.game, seed
        super().__init__(
            policy,
            games,
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            n_steps=settings.rollout_steps,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=1,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            vf_coef=getattr(settings, "value_weight", 0.5),
            rollout_buffer_class=buffer,
            rollout_buffer_kwargs={
                "games": games,
                "seed": derive(seed, "minibatches"),
                "kept_share": getattr(settings, "kept_share", 1),
                "dtype": dtype,
            },
            policy_kwargs={"settings": settings, "seed": derive(seed, "policy"), "dtype": dtype}
            | policy_options,
            device=device,  # and no seed, with which SB3 would reseed the global generators
        )

    def learn(self, *args: Any, overlap: bool = False, **kwargs: Any) -> Any:
        """With `overlap`, each update runs in a thread of its own beside the next rollout."""
        self.policy.freeze()
        with seeded_torch(derive(self._seed, "torch"), self.device):  # dropout draws from it
            if not overlap:
                return super().learn(*args, **kwargs)
            self._spare = self.rollout_buffer.twin()
            with ThreadPoolExecutor(1, "update") as self._updater:
                try:
                    return super().learn(*args, **kwargs)
                finally:
                    self._updater = None
                    self.finish_update()

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        going_on = super().collect_rollouts(*args, **kwargs)
        self.finish_update()
        return going_on

    def train(self) -> None:
        if not self._updater:
            self._update(self)
            self.policy.freeze()
            return
        self.policy.freeze()
        # The thread's model shares everything with this one, but keeps the rollout just played.
        self._running = self._updater.submit(self._update, copy.copy(self))
        self.rollout_buffer, self._spare = self._spare, self.rollout_buffer

    def _update(self, model: "BudgetedPPO") -> None:
        MaskablePPO.train(model)
        self._n_updates = model._n_updates

    def finish_update(self) -> None:
        """Wait until the weights have stopped changing."""
        running, self._running = self._running, None
        if running:
            running.result()

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        """For a callback that saves: our checkpoint, since no tool could play SB3's own file."""
        self.save_checkpoint(Path(path))

    def predict(  # type: ignore[override]
        self,
        observation: Any,
        state: None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        """For a callback: the game's actions for its observations, or for the rollout's inputs."""
        if isinstance(observation, Inputs):
            return super().predict(observation, state, episode_start, deterministic, action_masks)
        if isinstance(observation, Mapping):
            own_masks, observation = observation.get("action_mask"), observation["observation"]
            action_masks = own_masks if action_masks is None else action_masks
        game = self._game
        single = np.ndim(observation) == len(game.observation_space.shape)
        seen = np.asarray(observation)[None] if single else observation
        shape = len(seen), len(game.action_names)
        masks = np.ones(shape, np.int8) if action_masks is None else np.reshape(action_masks, shape)
        agent = self.policy.agent(game, self.policy.weights(), GREEDY if deterministic else "")
        agent.reset(game.rules, 0)
        odds = agent.probabilities(seen, masks)
        actions = odds.argmax(1) if deterministic else pick(odds, torch.rand(len(odds)).numpy())
        return actions[0] if single else actions, None

    def is_finite(self) -> bool:
        """Whether the weights, the optimiser's memory and the network's outputs are numbers."""
        with torch.no_grad():
            inputs = torch.as_tensor(self._last_obs, device=self.device)
            tensors = [*self.policy.log_probabilities(inputs, None), *self.policy.parameters()]
        tensors += [
            each for memory in self.policy.optimizer.state.values() for each in memory.values()
        ]
        return all(each.isfinite().all() for each in tensors)

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        remaining = self._current_progress_remaining = max(0.0, 1 - self._progress())
        start, end = self._settings.entropy_start, self._settings.entropy_end
        self.ent_coef = end + (start - end) * remaining

    def _update_info_buffer(
        self, infos: list[dict[str, Any]], dones: np.ndarray | None = None
    ) -> None:
        """Self-play has no episode reward worth logging, and SB3's loop over games is slow."""

    def weights(self) -> Tensors:
        """Those of the agent that the run gives."""
        return self.policy.weights()

    def learner_state(self) -> Tensors:
        """The critic's weights and the optimiser's memory."""
        state = {n: each for n, each in self.policy.state_dict().items() if n.startswith("critic.")}
        for name, parameter in self.policy.named_parameters():
            memory = self.policy.optimizer.state.get(parameter, {})
            state |= {f"{name}:{slot}": each for slot, each in memory.items()}
        return {name: each.cpu().numpy() for name, each in state.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        """A checkpoint with no learner's state gives the player's weights alone."""
        parameters = self.policy.state_dict(keep_vars=True)
        weights = {f"layers.{name}": array for name, array in checkpoint.weights.items()}
        for key, array in self.policy.fitted(weights | dict(checkpoint.learner)).items():
            name, _, slot = key.partition(":")
            if name not in parameters or array.shape not in (parameters[name].shape, ()):
                raise InputError(f"the checkpoint's {key} does not fit the run's settings")
            tensor = torch.tensor(array, device=self.device)
            if slot:
                self.policy.optimizer.state[parameters[name]][slot] = tensor
            else:
                parameters[name].data.copy_(tensor)


class AveragedPPO(BudgetedPPO):
    """Its agent is the average of its weights over the run, with the latest counting most.

    With hidden cards, self-play circles the equilibrium, and the average lies nearer to it.
    """

    _POWER = 3  # an update counts by its number to about this power
    _average: Tensors | None = None

    def _update(self, model: BudgetedPPO) -> None:
        super()._update(model)
        updates = max(model.num_timesteps / (self.n_envs * self.n_steps), 1)
        share, old = (self._POWER + 1) / (updates + self._POWER), self.weights()
        new = self.policy.weights()
        self._average = {name: old[name] + share * (new[name] - old[name]) for name in new}

    def weights(self) -> Tensors:
        return self._average or super().weights()

    def learner_state(self) -> Tensors:
        latest = {f"layers.{name}": array for name, array in self.policy.weights().items()}
        return {**super().learner_state(), **latest}

    def restore(self, checkpoint: Checkpoint) -> None:
        super().restore(checkpoint)
        self._average = checkpoint.weights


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
