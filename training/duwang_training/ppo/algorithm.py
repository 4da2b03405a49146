"""PPO for games in which the seats take turns. `PPO.train` is one update, from top to bottom.

sb3-contrib plays each rollout and calls the callbacks. A game comes in through its `Learner`.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import explained_variance

from duwang_agents.sampling import pick
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_training.arena.schedule import fewer_collections
from duwang_training.ppo.buffer import SeatBuffer
from duwang_training.ppo.learner import Encoding, Learner
from duwang_training.ppo.lookahead import try_moves
from duwang_training.ppo.opponents import OpponentPool
from duwang_training.ppo.own_network import Flattened, ModulePolicy, NetworkLike, made
from duwang_training.ppo.policy import (
    LogitPolicy,
    NetworkPolicy,
    explored,
    masked_log_softmax,
    seeded_torch,
)
from duwang_training.ppo.settings import Settings
from duwang_training.ppo.vec_envs import Inputs, TrainingVecEnv

_OWN_VALUE_WEIGHT = 0.1
_AVERAGE_POWER = 3  # in the average, an update counts by its number to about this power
# A move whose log-probability is this far below an even share is lifted, by so much advantage for
# each further unit. It can then come back soon if the other seat's play changes, as a bluff must.
_FLOOR, _LIFT = 5, 0.5
_SLOWEST = 0.1  # of the rates, after the quick steps
_WHITENED = 512  # decisions of each rollout, from which the spread of the inputs is learned
_LOGGED = "loss", "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction"


class PPO(MaskablePPO):
    """`progress` says how much of the budget is spent, from 0 to 1, and the schedules follow it.
    A user's `network` takes the place of the game's encoding and network."""

    policy: LogitPolicy
    rollout_buffer: SeatBuffer
    save_checkpoint: Callable[[Path], None]  # set by the monitor

    def __init__(
        self,
        learner: Learner,
        settings: Settings,
        seed: int,
        progress: Callable[[], float],
        encoding: Encoding,
        opponents: Sequence[AgentDriver] = (),
        network: NetworkLike | None = None,
        device: str = "cpu",
    ) -> None:
        if network is not None:
            encoding = Encoding(Flattened(learner.game))
            settings = replace(settings, overlap=False, central_critic=False)
        settings = encoding.fitted(settings)
        self.game, self.settings = learner.game, settings
        if settings.lookahead and (opponents or settings.frozen_seats or settings.central_critic):
            raise InputError("lookahead needs self-play, with no frozen_seats or central_critic")
        self._seed, self._progress, self._encoding = seed, progress, encoding
        self._random = np.random.default_rng(derive(seed, "minibatches"))
        self._pool = OpponentPool(learner.game, settings, opponents, seed)
        self._update: Future[None] | None = None
        deals, central = derive(seed, "games"), settings.central_critic
        games = TrainingVecEnv(learner, encoding, self._pool, settings.games, deals, central)
        # SB3 is given no seed, with which it would reseed the global generators.
        super().__init__(LogitPolicy, games, _init_setup_model=False)
        self.n_steps, self.device = settings.rollout_steps, _usable_device(device)
        self.lr_schedule = lambda remaining: settings.learning_rate * remaining * self._pace
        own_seed = derive(seed, "policy")
        if network is None:
            self.policy = NetworkPolicy(games, learner, settings, own_seed, self.device)
            self.policy.averages = learner.averages and not opponents
        else:
            module = made(network, encoding, seed).to(self.device)
            spaces = games.observation_space, games.action_space
            self.policy = ModulePolicy(*spaces, module=module, seed=own_seed)
        self.policy.exploration = settings.exploration
        # The other seat's value says how a move turned out only if the critic sees what both do.
        sees_all = central or self.game.perfect_information
        # A learner's own shaping may pay both seats, whose values are then not opposites.
        is_unshaped = type(learner).potentials is Learner.potentials
        is_open_duel = sees_all and is_unshaped and learner.probe.is_duel
        zero_sum = (learner.zero_sum and network is None) or is_open_duel
        self.rollout_buffer = SeatBuffer(games, settings, zero_sum, self.policy.dtype, self.device)

    @property
    def _pace(self) -> float:
        """The large steps that make a quick start are only noise later, so they shrink."""
        if not self.settings.quick_steps:
            return 1.0
        return float(np.clip(self.settings.quick_steps / max(self.num_timesteps, 1), _SLOWEST, 1))

    def train(self) -> None:
        """Learn from the rollout just played, whose advantages `buffer.advantages` has given."""
        settings, policy, rollout = self.settings, self.policy, self._played
        policy.set_training_mode(True)

        # The learning rate falls to 0 over the budget, and the entropy weight to its end value.
        self._update_learning_rate(policy.optimizer)
        fall = (settings.entropy_start - settings.entropy_end) * self._current_progress_remaining
        entropy_weight = settings.entropy_end + fall

        size, logs = rollout.advantages.size, []
        if policy.is_whitened:
            policy.whiten(rollout.take(self._random.integers(size, size=_WHITENED)).observations)
        minibatches = max(round(size * settings.kept_share / settings.minibatch), 1)
        for _ in range(settings.epochs):
            # Keep the decisions that teach most, weighted so that the gradient stays unbiased.
            kept, weights = rollout.priority_sample(minibatches * settings.minibatch, self._random)
            for rows in np.sort(self._random.permutation(kept).reshape(minibatches, -1)):
                batch, weight = rollout.take(rows), rollout.to_torch(weights[rows])
                reach = rollout.to_torch(rollout.reach.ravel()[rows])
                logits, values, own_values, seat_values = policy.outputs(batch.observations)
                log_probs = masked_log_softmax(logits, batch.action_masks)

                # Make moves with an advantage likelier, but by no more than the clip range.
                advantages = batch.advantages - (batch.returns - batch.old_values).mean()
                spread = batch.advantages.std() + 1e-8
                advantages /= spread
                log_ratio = log_probs.gather(1, batch.actions)[:, 0] - batch.old_log_prob
                ratio = log_ratio.exp()
                clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
                gains = torch.min(advantages * ratio, advantages * clipped)
                policy_loss = -(weight * reach * gains).mean()

                # A move pays for the entropy that it costs, and for straying from the magnet.
                # This is the gradient of both, with each move counted as often as it is played.
                with torch.no_grad():
                    odds = log_probs.softmax(1)  # exp is ten times slower where it underflows
                    entropy = -(weight * (odds * log_probs).sum(1)).mean()
                    costs = entropy_weight * log_probs
                    if settings.magnet_weight:
                        magnet = policy.magnet_logits(batch.observations)
                        strayed = log_probs - masked_log_softmax(magnet, batch.action_masks)
                        costs += settings.magnet_weight * strayed
                    if settings.lookahead:  # the moves that are tried take the advantage's place
                        roots = rollout.positions(rows), log_probs, batch.action_masks
                        odds, worths = try_moves(
                            policy, self._encoding, *roots, settings.lookahead, self._random
                        )
                        costs, policy_loss = costs - worths / spread, policy_loss.new_zeros(())
                    costs -= (odds * costs).sum(1, keepdim=True)
                    if settings.exploration:
                        even = -batch.action_masks.sum(1, keepdim=True).log()
                        costs -= _LIFT * (even - _FLOOR - log_probs).relu()
                        odds = explored(odds, batch.action_masks, settings.exploration)
                loss = policy_loss + (weight * reach * (odds * costs * log_probs).sum(1)).mean()

                # The critic learns the returns: the mover's, or every seat's if it gives them.
                errors = (values - batch.returns).square()
                if seat_values is not None:
                    returns = rollout.to_torch(rollout.seat_returns[rows])
                    errors = (seat_values - returns).square().mean(1)
                value_loss = (weight * errors).mean()
                loss += settings.value_weight * value_loss

                # If the critic sees hidden cards, the player's own value learns to imitate it.
                if own_values is not None:
                    errors = (own_values - values.detach()).square()
                    loss += _OWN_VALUE_WEIGHT * (reach * errors).mean()

                policy.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(policy.parameters(), self.max_grad_norm)
                policy.optimizer.step()

                with torch.no_grad():
                    kl, share = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
                    logs.append(torch.stack([loss, policy_loss, value_loss, -entropy, kl, share]))

        latest = (_AVERAGE_POWER + 1) / (self._n_updates + _AVERAGE_POWER)
        if policy.averages:
            policy.add_to_average(latest)
        if settings.magnet_weight:
            policy.move_magnet(max(latest, settings.magnet_rate * self._pace))

        for name, mean in zip(_LOGGED, torch.stack(logs).mean(0).tolist(), strict=True):
            self.logger.record(f"train/{name}", mean)
        explained = explained_variance(rollout.values.ravel(), rollout.returns.ravel())
        self.logger.record("train/explained_variance", explained)

    @fewer_collections()
    def learn(  # type: ignore[override]
        self, total_timesteps: int, callback: MaybeCallback = None, overlap: bool = False
    ) -> Self:
        """Play a rollout, learn from it, and repeat.

        With `overlap`, each update runs in a thread beside the next rollout, which is then played
        by weights that are one update old. PPO's ratio of probabilities allows for that.
        """
        self._hand_over_weights()
        end, callback = self._setup_learn(total_timesteps, callback, reset_num_timesteps=False)
        games = self.get_env()
        assert games is not None
        self._played = self.rollout_buffer
        if overlap:
            self._played = self.rollout_buffer.twin()
        # Dropout draws from torch's stream.
        with (
            seeded_torch(derive(self._seed, "torch"), self.device),
            ThreadPoolExecutor(1) as thread,
        ):
            callback.on_training_start(locals(), globals())
            while self.num_timesteps < end:
                if not self.collect_rollouts(games, callback, self.rollout_buffer, self.n_steps):
                    break
                self.finish_update()
                self.dump_logs()
                self._current_progress_remaining = max(0.0, 1 - self._progress())
                self._n_updates = self.num_timesteps // (self.n_envs * self.n_steps)
                self._played, self.rollout_buffer = self.rollout_buffer, self._played
                if overlap:
                    self._hand_over_weights()
                    self._update = thread.submit(self.train)
                else:
                    self.train()
                    self._hand_over_weights()
            self.finish_update()
            callback.on_training_end()
        return self

    def _hand_over_weights(self) -> None:
        """To the next rollout, and to the pool of opponents if it keeps copies."""
        self.policy.freeze()
        self._pool.next_rollout(lambda: self.policy.agent(self.game))

    def finish_update(self) -> None:
        """Wait until the weights have stopped changing."""
        update, self._update = self._update, None
        if update:
            update.result()

    def is_finite(self) -> bool:
        """Whether the weights, the optimiser's memory and the network's outputs are numbers."""
        with torch.no_grad():
            outputs = self.policy.outputs(torch.as_tensor(self._last_obs, device=self.device))
        memory = [each for slots in self.policy.optimizer.state.values() for each in slots.values()]
        tensors = [outputs.logits, outputs.values, *self.policy.parameters(), *memory]
        return all(each.isfinite().all() for each in tensors)

    def save(self, path: Any, exclude: object = None, include: object = None) -> None:
        """For a callback that saves: our checkpoint, since no tool could play SB3's own file."""
        self.save_checkpoint(Path(path))

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray | dict[str, np.ndarray],
        state: None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, object]:
        """For a callback: the game's actions for its observations, or for the rollout's inputs."""
        if isinstance(observation, Inputs):
            return super().predict(observation, state, episode_start, deterministic, action_masks)
        if isinstance(observation, Mapping):
            action_masks = observation.get("action_mask") if action_masks is None else action_masks
            observation = observation["observation"]
        single = np.ndim(observation) == len(self.game.observation_space.shape)
        seen = np.asarray(observation)[None] if single else observation
        shape = len(seen), len(self.game.action_names)
        masks = np.ones(shape, np.int8) if action_masks is None else np.reshape(action_masks, shape)
        agent = self.policy.agent(self.game, greedy=deterministic)
        odds = agent.probabilities(seen, masks)
        actions = odds.argmax(1) if deterministic else pick(odds, torch.rand(len(odds)).numpy())
        return actions[0] if single else actions, None

    def _update_info_buffer(self, infos: object, dones: object = None) -> None:
        """Self-play has no episode reward worth logging, and SB3's loop over games is slow."""


def _usable_device(name: str) -> torch.device:
    """SB3 would fall back to the CPU without a word."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return torch.device(name)
