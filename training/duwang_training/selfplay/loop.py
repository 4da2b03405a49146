"""A Duwang run: its model, what it is measured against, and its checkpoint."""

import dataclasses
from pathlib import Path

import torch

from duwang_agents import Agent
from duwang_agents.network import checkpoints
from duwang_agents.network.agent import GreedyAgent, NetworkAgent
from duwang_env.seeds import derive
from duwang_training.arena.duel import scores
from duwang_training.arena.entrants import Entrant
from duwang_training.intervals import Estimate, rate
from duwang_training.progress import Bar
from duwang_training.selfplay.journal import Journal
from duwang_training.selfplay.overseer import Overseer
from duwang_training.selfplay.ppo import SelfPlayPPO


def learn(
    journal: Journal,
    folder: Path,
    earlier: checkpoints.Checkpoint | None,
    device: torch.device,
    threads: int | None,
    bar: Bar,
    opponent: Entrant | None,
) -> None:
    """Train until the journal's budget is spent, keeping the journal up to date."""
    # A resumed run deals new games, not the ones that it began with.
    seed = derive(journal.seed, "from step", journal.steps)
    model = SelfPlayPPO(journal.rules, journal.settings, seed, device, journal.progress, opponent)
    if earlier:
        model.restore(earlier)

    def win_rate() -> Estimate:
        player = GreedyAgent if opponent else NetworkAgent
        agents: list[Agent] = [player(model.policy.weights()), yardstick]
        seed = derive(journal.seed, "evaluation", journal.steps)
        return rate(scores(agents, journal.rules, seed, journal.settings.evaluation_deals).mean(1))

    def save() -> None:
        state = model.policy.weights(), dataclasses.asdict(journal), model.learner_state()
        checkpoints.save(checkpoints.Checkpoint(*state), folder / checkpoints.FILE_NAME)

    with opponent.twin() if opponent else Entrant("heuristic") as yardstick:
        # A slow opponent's evaluations could eat the whole budget.
        overseer = Overseer(journal, bar, yardstick.name, win_rate, save, free=bool(opponent))
        overseer.run(model, folder, threads)
