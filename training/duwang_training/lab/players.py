"""Who plays an experiment: a network that the lab may retrain, or any agent as it is."""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from duwang_agents import Agent
from duwang_agents.checkpoints import Checkpoint
from duwang_agents.loading import PackedAgent, checkpoint_of, file_of
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.files import PathLike
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.lab.exact_player import Solution
from duwang_training.lab.game import Lab, lab_of
from duwang_training.lab.networks import Network as Network
from duwang_training.lab.plan import Plan, refuse
from duwang_training.lab.sharpening import without_rare_moves

UNTRAINED = "untrained"  # the name of the start, where players learn from nothing
Player = Network | Solution | PackedAgent | Agent | PathLike


@dataclass(frozen=True)
class Start:
    agent: str
    sha256: str | None  # of its file, if it has one


@dataclass(frozen=True)
class StartingPoint:
    """The player that every arm begins with. It has a checkpoint if it is a trained `Network`."""

    name: Start
    player: Network | Agent | PathLike
    checkpoint: Checkpoint | None = None


def network_of(checkpoint: Checkpoint) -> Network:
    return Network(weights=dict(checkpoint.weights), critic=dict(checkpoint.critic()))


def starting_point(
    lab: Lab, plan: Plan, start: PathLike | None = None, agent: Agent | PathLike | None = None
) -> StartingPoint:
    """`agent` if the plan's players are given, and otherwise the network `start`."""
    game = lab.game
    if plan.adapt == "given":
        refuse("players that are not retrained; give an agent alone", start=start)
        agent = (lab.player or players_of(game).anchor) if agent is None else agent
        with GuardedAgent(agent, game) as guarded:
            return StartingPoint(Start(guarded.name, guarded.fingerprint()), agent)
    refuse(f"{game.name}, whose players are networks; give a start", agent=agent)
    if (start := lab.start if start is None else start) is None:
        return StartingPoint(Start(UNTRAINED, None), Network(weights={}, critic={}))
    checkpoint = checkpoint_of(start, game)
    name = Start(str(start), hashlib.sha256(file_of(start, game).read_bytes()).hexdigest())
    network = network_of(checkpoint)
    if lab.start is None:  # a critic that is told of restrictions has other inputs
        network["critic"] = {}
    return StartingPoint(name, network, checkpoint)


@contextlib.contextmanager
def agent_for(
    player: Player, game: GameSpec, own: str | None = None, other: str | None = None
) -> Iterator[AgentDriver]:
    """A player at the table. A network is told which mechanic it and its opponent must do without.

    A forfeit would count as the loss of a seat or a component, so it stops the report.
    """
    if isinstance(player, dict):
        plain, cutoff = lab_of(game).agent(player, own, other), player.get("cutoff")
        yield AgentDriver(without_rare_moves(plain, game, cutoff) if cutoff else plain, game)
        return
    if isinstance(player, Solution):
        yield AgentDriver(player.agent(game), game)
        return
    opened = player.open(game) if isinstance(player, PackedAgent) else player
    with GuardedAgent(opened, game) as agent:
        try:
            yield agent
        finally:  # a game that was cut short may also have broken what measured it
            if cause := agent.take_faults().first_cause:
                raise InputError(f"{agent.name} must play every game out, but it {cause}")
