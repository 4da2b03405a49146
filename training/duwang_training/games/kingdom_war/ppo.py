"""MaskablePPO at tables of its own earlier selves."""

import dataclasses
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.type_aliases import Schedule
from threadpoolctl import threadpool_limits

from duwang_agents import checkpoints
from duwang_agents.kingdom_war.network import NetworkAgent, Wiring, environment_of
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.seating import RandomAgent, Seated
from duwang_training.games.kingdom_war.tables import play_out
from duwang_training.games.kingdom_war.train import Journal
from duwang_training.games.kingdom_war.vec_env import FrozenTables
from duwang_training.jobs.progress import ProgressBar
from duwang_training.ppo.algorithm import BudgetedPPO
from duwang_training.ppo.monitor import TrainingMonitor
from duwang_training.ppo.policy import TORCH, LogitPolicy, linear_layers
from duwang_training.stats.intervals import Estimate, rate

_OUTPUT_GAINS = {"action_logits": 0.01, "group_logits": 0.01, "seat_query": 0.01, "value": 0.1}


class _Policy(LogitPolicy):
    def __init__(self, *args: Any, wiring: Wiring, **kwargs: Any) -> None:
        self._wiring = wiring
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        generator = torch.Generator().manual_seed(derive(self._seed, "weights"))
        sizes = self._wiring.sizes(self._settings.width)
        self.layers = linear_layers(sizes, _OUTPUT_GAINS, generator)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return self._wiring.forward(dict(self.layers.named_parameters()), inputs, TORCH)


class _LeaguePPO(BudgetedPPO):
    def __init__(
        self,
        journal: Journal,
        content: Content,
        seed: int,
        device: torch.device,
        progress: Callable[[], float],
    ) -> None:
        settings = journal.settings
        self._tables = FrozenTables(settings.games, journal.options, content, derive(seed, "games"))
        self._content, self._chance = content, np.random.default_rng(derive(seed, "league"))
        self._copies: deque[Seated] = deque(maxlen=settings.frozen_copies)
        self._options, self._rollouts = journal.options, 0
        super().__init__(
            _Policy,
            self._tables,
            settings,
            seed,
            device,
            progress,
            n_epochs=settings.epochs,
            policy_kwargs={"wiring": Wiring(content)},
        )

    def seat_a_copy(self) -> None:
        if self._rollouts % self._settings.rollouts_a_copy == 0:
            frozen = NetworkAgent(self.policy.weights(), self._content)
            self._copies.append(Seated(frozen, self._content))
        self._rollouts += 1
        self._tables.opponent = self._copies[self._chance.integers(len(self._copies))]
        self._tables.opponent.reset(self._options, int(self._chance.integers(2**62)))

    def train(self) -> None:
        # SB3 shuffles with NumPy's global generator, which is lent a seed and then put back.
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(self._chance.integers(2**32))  # noqa: NPY002
        try:
            super().train()
        finally:
            np.random.set_state(state)  # noqa: NPY002
        self.seat_a_copy()


def learn(
    journal: Journal,
    content: Content,
    folder: Path,
    earlier: checkpoints.Checkpoint | None,
    device: torch.device,
    threads: int | None,
    bar: ProgressBar,
) -> None:
    seed = derive(journal.seed, "from step", journal.steps)
    model = _LeaguePPO(journal, content, seed, device, journal.progress)
    if earlier:
        model.restore(earlier)
    model.seat_a_copy()

    def win_rate() -> Estimate:
        seed, seats = derive(journal.seed, "evaluation", journal.steps), journal.options.seats
        learner = NetworkAgent(model.policy.weights(), content)
        agents = Seated(learner, content), Seated(RandomAgent(), content)
        for index, agent in enumerate(agents):
            agent.reset(journal.options, derive(seed, "side", index))
        deals = range(journal.settings.evaluation_deals)
        games = [Game(journal.options, seed=derive(seed, deal), content=content) for deal in deals]
        lineups = [[agents[seat != deal % seats] for seat in range(seats)] for deal in deals]
        play_out(dict(zip(games, lineups, strict=True)))
        return rate([g.outcome.rewards[d % seats] > 0 for d, g in enumerate(games) if g.outcome])

    def save() -> None:
        state = model.policy.weights(), dataclasses.asdict(journal), model.learner_state()
        path = folder / checkpoints.FILE_NAME
        checkpoints.save(checkpoints.Checkpoint(*state), path, environment_of(content))

    with threadpool_limits(1, "blas"):  # the copies' batches are too small to share out
        TrainingMonitor(journal, bar, "a table of random", win_rate, save).run(
            model, folder, threads
        )
