"""The matches that a study plays with its agent."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from duwang_agents import Agent, load
from duwang_env import load_game
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules
from duwang_training.arena.scoring import Score, played_score
from duwang_training.games.duwang.event_counts import Tally
from duwang_training.games.duwang.figures import Play, describe_play
from duwang_training.games.duwang.restrictions import HEADLINE, RESTRICTIONS, RestrictedAgent

OPPONENTS = ("random", "heuristic")
MATCHES = len(OPPONENTS) + 1 + len(HEADLINE)


@dataclass(frozen=True, kw_only=True)
class Restricted(Score):
    """The barred agent's results against itself unbarred. The counts are of decisions."""

    bar: str
    applied: int
    lifted: int


@dataclass(frozen=True, kw_only=True)
class Measurements:
    strength: dict[str, Score]
    self_play: Score
    play: Play
    barred: dict[str, Restricted]


def measure(
    checkpoint: Path, rules: Rules, seed: int, deals: int, advance: Callable[[float], None]
) -> Measurements:
    def against(agent: Agent, other: str | Path, purpose: str, tally: Tally | None = None) -> Score:
        fresh_deals = derive(seed, "study", purpose)
        agents = [agent, load(other)]
        return played_score(load_game(rules=rules), agents, fresh_deals, deals, tally, advance)

    strength = {name: against(load(checkpoint), name, name) for name in OPPONENTS}
    tally = Tally()
    self_play = against(load(checkpoint), checkpoint, "self-play", tally)
    barred = {}
    for name in HEADLINE:
        bar = RESTRICTIONS[name]
        agent = RestrictedAgent(load(checkpoint), bar)
        result = vars(against(agent, checkpoint, name))
        barred[name] = Restricted(
            bar=bar.description, applied=agent.applied, lifted=agent.lifted, **result
        )
    play = describe_play(tally, rules)
    return Measurements(strength=strength, self_play=self_play, play=play, barred=barred)
