"""A Duwang run: its model, what it is measured against, and its checkpoint."""

import dataclasses
from pathlib import Path

import torch

from duwang_agents import Agent, checkpoints
from duwang_agents.duwang.network.agent import GreedyAgent, NetworkAgent
from duwang_env.core.seeds import derive
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.play import scores
from duwang_training.jobs.progress import ProgressBar
from duwang_training.ppo.algorithm import SelfPlayPPO
from duwang_training.ppo.monitor import TrainingMonitor
from duwang_training.ppo.run_state import Journal
from duwang_training.stats.intervals import Estimate, rate


def learn(
    journal: Journal,
    folder: Path,
    earlier: checkpoints.Checkpoint | None,
    device: torch.device,
    threads: int | None,
    bar: ProgressBar,
    opponent: GuardedAgent | None,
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

    with opponent.twin() if opponent else GuardedAgent("heuristic") as yardstick:
        # A slow opponent's evaluations could eat the whole budget.
        overseer = TrainingMonitor(
            journal, bar, yardstick.name, win_rate, save, free=bool(opponent)
        )
        overseer.run(model, folder, threads)
