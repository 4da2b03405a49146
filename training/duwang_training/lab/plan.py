"""How an experiment's players adapt, and how much work goes into each of its arms."""

import dataclasses
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.errors import one_of, unknown, whole_number
from duwang_training.arena.scoring import deals_for, games_per_deal
from duwang_training.lab.matchups import Matchups, MatchupsLike, read_matchups
from duwang_training.lab.mechanics import MechanicsLike, check_mechanics, read_mechanics

if TYPE_CHECKING:
    from duwang_training.lab.game import Lab

MOST_SEEDS, MOST_STEPS = 1000, 10**10
MOST_GAMES = 10_000_000
MOST_GAMES_A_SEED = 1_000_000
FEWEST_GAMES = 400  # which place a win rate to within about 5 points
FEWEST_STEPS = 100_000  # a handful of updates
RESTRICTED_SHARE = Fraction(5, 8)  # the steps under each restriction, for each free one
_SHORTEST_ROUND, _MOST_ROUNDS = 200_000, 6
_MOST_SLOWNESS, _MOST_EXTRA = 1.25, 8

# The players play as they are, are told the rules, train on under them, learned them alone, or play
# the game's solution.
Adapt = Literal["given", "told", "retrained", "from_nothing", "solved"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    preset: str
    adapt: Adapt = "given"
    seeds: int = 1  # each has a player and deals of its own
    steps: int = 0  # of free self-play for each seed: the most, or in a result those used
    fixed_steps: bool = False  # if not, and the game ships no network, they are fitted to it
    games: int  # in each of a seed's main matches
    fixed_games: bool = False  # if not, they may change to suit the game
    enough_games: int = FEWEST_GAMES  # with fewer, a report cautions that they are too few
    retrained: tuple[str, ...] = ()  # the mechanics whose restriction both sides adapt to
    mechanics: dict[str, tuple[str, ...]] | None = None  # if asked for: by name, any moves given
    matchups: Matchups | None = None  # if given, the arm stands for those of its seatings
    exact: bool = True  # whether a game that is small enough is solved, and not learned
    slowness: int = 1  # how many times smaller than usual the steps were made, for a slow game
    baseline: str = "random"  # the agent that the players' strength is measured against
    rough: bool = False  # for choosing among arms: one round, and only the luck of the deals
    draft: str | None = None  # one of the lab's `drafts`
    roster: bool = False  # whether every component is measured, beside those that are named

    @property
    def instant(self) -> bool:
        return self.adapt == "told"

    def rounds(self) -> list[int]:
        """The steps so far at the end of each round. Each doubles the one before."""
        ends = [self.steps]
        while not self.rough and ends[0] >= 2 * _SHORTEST_ROUND and len(ends) < _MOST_ROUNDS:
            ends.insert(0, ends[0] // 2)
        return ends if self.steps else []

    def games_for(self, slowness: float) -> int:
        """How many to play, if a game takes this many times as long as usual."""
        factor = min(_MOST_SLOWNESS / slowness, _MOST_EXTRA)
        if self.fixed_games or 1 <= factor < 2:
            return self.games
        return 8 * math.ceil(self.games * factor / 8)


GIVEN_PRESETS = (Plan(preset="quick", games=3000), Plan(preset="full", games=30_000))
RETRAINING_PRESETS = (
    Plan(preset="instant", adapt="told", games=2400),
    Plan(preset="quick", adapt="retrained", seeds=5, steps=800_000, games=2400),
    Plan(preset="full", adapt="retrained", seeds=6, steps=2_400_000, games=6000),
)
# For a game that ships no network. These steps are all of a seed's, restricted ones too.
LEARNING_PRESETS = (
    Plan(preset="quick", adapt="retrained", seeds=4, steps=1_000_000, games=2000),
    Plan(preset="full", adapt="retrained", seeds=6, steps=4_800_000, games=6000),
)


def all_steps(free_steps: int, mechanics: int) -> int:
    return int(free_steps * (1 + RESTRICTED_SHARE * mechanics))


def refuse(reason: str, **options: object) -> None:
    """An option that would be ignored is an error."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} does not go with {reason}")


def planned(
    lab: "Lab",
    preset: str,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    draft: str | None = None,
    *,
    exact: bool = True,
    agent: object = None,
    matchups: MatchupsLike | None = None,
) -> Plan:
    """One of the game's presets, with the user's changes. An `agent` plays as it is."""
    given = agent is not None and lab.start is None
    presets = {each.preset: each for each in (GIVEN_PRESETS if given else lab.presets)}
    one_of("preset", preset, list(presets))
    plan, name = presets[preset], lab.game.name
    if plan.instant:
        refuse("the instant preset, which retrains nobody", seeds=seeds, steps=steps)
    elif plan.adapt == "given":
        why = "agent, which plays as it is" if given else f"{name}, whose players are not retrained"
        refuse(why, seeds=seeds, steps=steps)
    if not lab.drafts:
        refuse(f"{name}, which has no draft", draft=draft)
    elif draft is not None:
        one_of("draft", draft, list(lab.drafts))
    if games is not None and plan.adapt == "given":
        games = whole_number("games", games, 2, MOST_GAMES)
    elif games is not None:
        each = games_per_deal(lab.game)
        games = each * deals_for(games, each, MOST_GAMES_A_SEED)
    return dataclasses.replace(
        plan,
        seeds=plan.seeds if seeds is None else whole_number("seeds", seeds, 2, MOST_SEEDS),
        steps=plan.steps if steps is None else whole_number("steps", steps, 0, MOST_STEPS),
        fixed_steps=steps is not None,
        games=games or plan.games,
        fixed_games=games is not None,
        retrained=tuple(lab.main_mechanics) if plan.instant and matchups is None else (),
        matchups=None if matchups is None else read_matchups(matchups, lab),
        draft=draft or next(iter(lab.drafts), None),
        exact=exact,
        baseline=players_of(lab.game).baseline,
    )


def with_mechanics(plan: Plan, lab: "Lab", given: MechanicsLike | None) -> Plan:
    """Adapt to these: by default the main ones, or if full all that the default rules have.

    Where the lab ships no network, those that are given are also the only ones that it measures.
    A table of matchups has none unasked.
    """
    if given is None and plan.matchups:
        given = ()
    if lab.start is None:
        if given is not None:
            check_mechanics(lab.game, asked := read_mechanics(given), lab.mechanics)
            lab.choose_mechanics(asked)
            plan = dataclasses.replace(plan, mechanics=dict(asked))
        retrained = () if plan.adapt == "given" else tuple(lab.main_mechanics)
        return dataclasses.replace(plan, retrained=retrained)
    if given is None and plan.preset == "full":
        usual = lab.game.with_rules({}).rules
        given = [name for name, each in lab.mechanics.items() if each.applies_under(usual)]
    elif given is None:
        given = lab.main_mechanics
    for name, moves in read_mechanics(given).items():
        if moves:
            raise InputError(
                f"the network for {lab.game.name} can be told only of its own mechanics, so one "
                f"cannot be made of moves; choose among {', '.join(lab.mechanics)}"
            )
        if name not in lab.mechanics:
            raise unknown("mechanic", name, lab.mechanics)
    return dataclasses.replace(plan, retrained=tuple(n for n in lab.mechanics if n in given))
