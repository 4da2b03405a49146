"""What generals are worth: the win rate that each adds to a plain general's.

A named general plays each deal beside a plain one, and the whole roster shares one set of games.
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from duwang_env import InputError
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General, Skill
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.usage import Usage
from duwang_env.kingdom_war.factions import CAREERIST, kind_of
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.names import names_of
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.schedule import blocks
from duwang_training.games.kingdom_war.lab.cards import card_counts, card_figures
from duwang_training.games.kingdom_war.lab.offers import OfferTally
from duwang_training.games.kingdom_war.lab.roster import Games, RosterFit
from duwang_training.games.kingdom_war.lab.tally import groups_of
from duwang_training.games.kingdom_war.lab.trials import (
    POSTS,
    dealt,
    general_named,
    partners,
    play_out,
)
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.counts import Block, Counts, block_of, share
from duwang_training.lab.figures import POINTS, SHARE, Figure
from duwang_training.lab.measured import Measured
from duwang_training.lab.players import Player, agent_for
from duwang_training.lab.worth import Components, Ranking, asked_for, standings

_PLAIN_ONE_IN = 5  # generals, in the shared games
_SHARED_A_JOB = 20
_EXTRA_HP = (0, 1, -1)  # of the plain generals in the shared games, in turn


@dataclass(frozen=True)
class SkillUse:
    """A skill in the measured games."""

    offered: int
    used: int
    status: str  # "used"; "declined", if the players never chose to use it; or "not tested"


@dataclass(frozen=True)
class GeneralReport:
    tested: bool  # false if it has skills, and none was ever used
    deals: int  # paired ones; 0 unless it was named
    standing: Ranking | None
    skills: dict[str, SkillUse]


class Generals(Components):
    kind = "general"

    def __init__(self, arm: Arm, game: KingdomWarSpec, given: object) -> None:
        super().__init__(arm, _named(game.content, given))
        if not arm.plan.fixed_games:
            self._deals //= 2  # at first: the fewer games a general changes, the fewer it needs
        self._game, self._content = game, game.content
        named = [general_named(game.content, name) for name in self.names]
        self._generals = game.content.generals if self.shared_games else named

    def _games_job(self, deals: range, general: str | None, plain: dict[str, int]) -> Job:
        inputs = {"general": general, "plain": plain}
        ends = [deals.start, deals.stop]
        return self.job(_play, ("measure", general or ""), len(deals), deals=ends, **inputs)

    def play(self, name: str, deals: range, plain: bool) -> Job:
        return self._games_job(deals, name, {name: 0} if plain else {})

    def shared_jobs(self) -> Iterator[Job]:
        """In each run of five jobs, every general is plain once."""
        names = [each.name for each in self._content.generals]
        for number, deals in enumerate(blocks(self.shared_games, _SHARED_A_JOB)):
            run, place = divmod(number, _PLAIN_ONE_IN)
            chance = random.Random(derive(self.arm.seed, "plain", run))
            mixed = sorted(names, key=lambda _: chance.random())
            plain = zip(mixed[place::_PLAIN_ONE_IN], itertools.cycle(_EXTRA_HP))
            yield self._games_job(deals, None, dict(plain))

    def figures(self) -> dict[str, Figure]:
        fit, figures = self._fit() if self.shared_games else None, dict[str, Figure]()
        tested = [each.index for each in self._generals if _tested(self._skills(each))]
        for general in self._generals:
            own = {"worth": Figure(POINTS, fit.mean_worth([general.index]) if fit else None)}
            if general.name in self.pairs:
                own |= self.pairs[general.name].figures(self._settings(general))
            if general.index not in tested:
                own |= {name: Figure(POINTS, None) for name in own if name.endswith("worth")}
            for skill in _own_skills(general):
                own[f"skill.{skill.name}.use"] = Figure(SHARE, share(*self._uses(general, skill)))
            figures |= {f"general.{general.name}.{name}": each for name, each in own.items()}
        if fit:
            rest = [at for at in tested if self._generals[at].name not in self.names]
            figures["roster.mean_worth"] = Figure(POINTS, fit.mean_worth(rest))
            figures["roster.hp_worth"] = Figure(POINTS, fit.hp_worth())
            figures |= card_figures(self.one_game_a_deal(), self._game)
        return figures

    def reports(self, found: Measured) -> Mapping[str, GeneralReport]:
        """The highest worth comes first."""
        ranked = standings(found, self.kind, [each.name for each in self._generals])
        reports = {}
        for general in self._generals:
            name, skills = general.name, self._skills(general)
            deals = len(self.pairs[name].real) if name in self.pairs else 0
            reports[name] = GeneralReport(_tested(skills), deals, ranked.get(name), skills)
        return {name: reports[name] for name in (*ranked, *reports)}

    def _uses(self, general: General, skill: Skill) -> tuple[np.ndarray, np.ndarray]:
        counts, name = self.one_game_a_deal(), f"{general.name}.{skill.name}"
        return counts[f"used.{name}"], counts[f"offered.{name}"]

    def _skills(self, general: General) -> dict[str, SkillUse]:
        found = {}
        for skill in _own_skills(general):
            used, offered = (int(each.sum()) for each in self._uses(general, skill))
            status = (
                "used" if used else "declined" if offered and _is_chosen(skill) else "not tested"
            )
            found[skill.name] = SkillUse(offered, used, status)
        return found

    def _settings(self, general: General) -> dict[str, np.ndarray]:
        """Which of its paired deals have it in each post, and beside each partner."""
        drafted = _own_seat(self.pairs[general.name].real["drafted"])
        masks = {f"as_{post}": drafted[:, at] == general.index for at, post in enumerate(POSTS)}
        for others in partners(self._content, general).values():
            masks |= {f"with.{each.name}": (drafted == each.index).any(axis=1) for each in others}
        return masks

    def _fit(self) -> RosterFit:
        def games(counts: Counts, first_deal: int, planted: ArrayLike) -> Games:
            wins, generals = counts["wins"], np.where(counts["plain"], -1, counts["drafted"])
            deals, planted = first_deal + np.arange(len(wins)), np.broadcast_to(planted, wins.shape)
            drafted = generals, counts["extra_hp"], counts["sides"], counts["kinds"]
            return Games(deals, wins, *drafted, planted)

        parts, first_deal = [games(self.shared, 0, 0)], self.shared_games
        for pairs in self.pairs.values():
            sides, seats = pairs.real["sides"], np.arange(self._game.seats)
            allied = sides == _own_seat(sides)[:, None]
            own = seats == np.arange(len(sides))[:, None] % len(seats)
            for counts in (pairs.real, pairs.plain):
                parts.append(games(counts, first_deal, 3 * len(parts) + allied + own.astype(int)))
            first_deal += len(sides)
        whole = Games(*map(np.concatenate, zip(*parts, strict=True)))
        return RosterFit(whole, len(self._content.generals))


def _named(content: Content, given: object) -> list[str]:
    names = asked_for("general", given, names_of("general", content.generals).__getitem__)
    for name in names:
        if not partners(content, general_named(content, name)):
            raise InputError(f"general {name} has no partner; add another of its kingdom")
    return names


def _own_skills(general: General) -> list[Skill]:
    """Those that the plain general lacks. Every careerist has Recruit."""
    return [s for s in general.skills if s.name != "recruit" or CAREERIST not in general.factions]


def _tested(skills: Mapping[str, SkillUse]) -> bool:
    """A general whose skills were never used would be measured as its HP alone."""
    return {each.status for each in skills.values()} != {"not tested"}


def _is_chosen(skill: Skill) -> bool:
    """Whether its owner decides to use it."""
    described = skill.properties()
    return bool(described["active"] or described["optional"] or described["converts"])


def _own_seat(values: np.ndarray, first_deal: int = 0) -> np.ndarray:
    """From each paired deal's values by seat, that of the named general's seat."""
    rows = np.arange(len(values))
    return values[rows, (first_deal + rows) % values.shape[1]]


def _play(
    player: Player,
    game: KingdomWarSpec,
    seed: int,
    deals: list[int],
    general: str | None,
    plain: dict[str, int],
) -> Block:
    """`plain` gives each plain general's HP beyond the usual."""
    content, extra_hp = _with_plain(game.content, plain)
    game = game.with_content(content)
    games = [dealt(game, seed, deal, general) for deal in range(*deals)]
    drafts = [_drafted(each, extra_hp) for each in games]
    for each in games:
        each._table.usage = Usage()  # `skill_counts` would play the game a second time
    offers = OfferTally(len(games))
    with agent_for(player, game) as agent:
        play_out(games, agent, derive(seed, "agents", deals[0]), offers)
    block = block_of(list(map(_counted, games)))
    block |= {name: np.array([each[name] for each in drafts], np.int16) for name in drafts[0]}
    wins = game.wins(np.array([each.outcome.rewards for each in games if each.outcome]))
    return dict(offers.counts) | block | {"wins": wins, "won": _own_seat(wins, deals[0])}


def _with_plain(content: Content, plain: Mapping[str, int]) -> tuple[Content, dict[str, int]]:
    """With the extra HP that each was given, which is less at the ends of HP's range."""
    if not plain:
        return content, {}
    usual = general_named(content.with_plain(first := next(iter(plain))), first).hp
    hps = {name: min(max(usual + extra, 1), 20) for name, extra in plain.items()}
    for hp in set(hps.values()):
        content = content.with_plain([name for name in hps if hps[name] == hp], hp)
    return content, {name: hp - usual for name, hp in hps.items()}


def _drafted(game: Game, plain: Mapping[str, int]) -> dict[str, ArrayLike]:
    """What the draft has settled, seat by seat."""
    seats, admitted = game._table.seats, list[str]()
    factions = [would_announce(seat, admitted) for seat in seats]
    kinds = groups_of(game.content)["faction"]
    return {
        "drafted": [[each.index for each in seat.drafted] for seat in seats],
        "plain": [[each.name in plain for each in seat.drafted] for seat in seats],
        "extra_hp": [sum(plain.get(each.name, 0) for each in seat.drafted) for seat in seats],
        "sides": [factions.index(each) for each in factions],
        "kinds": [
            len(kinds) if CAREERIST in seat.drafted[0].factions else kinds.index(kind_of(faction))
            for seat, faction in zip(seats, factions, strict=True)
        ],
    }


def _counted(game: Game) -> Counter[str]:
    assert game._table.usage
    counts, uses = card_counts(game), game._table.usage.counts()
    for seat in game._table.seats:
        for general in seat.drafted:
            for skill in _own_skills(general):
                offered, used = uses.get((seat.index, skill.name), (0, 0))
                counts[f"offered.{general.name}.{skill.name}"] = max(offered, used)
                counts[f"used.{general.name}.{skill.name}"] = used
    return counts
