"""What cards are worth to a seat that draws one, and what their presence does to the game.

A named kind plays paired deals, and the whole deck shares one further set of games.
"""

from collections.abc import Iterator

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.names import names_of
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.schedule import blocks
from duwang_training.games.kingdom_war.lab.card_tries import play_paired
from duwang_training.games.kingdom_war.lab.cards import card_figures, card_kinds, kind_in_deck
from duwang_training.games.kingdom_war.lab.deck import DeckFit, play_shared
from duwang_training.games.kingdom_war.lab.tally import groups_of
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import NUMBER, POINTS, RATING, SHARE, Figure
from duwang_training.lab.measured import Measured
from duwang_training.lab.worth import Components, asked_for
from duwang_training.stats.intervals import Estimate, contrast, mean, rate

AVERAGE = "deck.mean_worth"
_SHARED_A_JOB = 40
_FEWEST_DEALS = 10  # with a try, behind a worth
_AMOUNTS = ("turns", "damage")


def course_of(content: Content) -> list[str]:
    """The figures of a game that are measured with a card and without it."""
    wins = (f"wins.{each}" for each in ("first_seat", *groups_of(content)["faction"]))
    return [*_AMOUNTS, "last_stand", "no_winner", *wins]


def priced(found: Measured) -> list[str]:
    """The kinds that a report was asked to price: those named, or all, or none."""
    if AVERAGE not in found.units:
        return []
    named = [each.removeprefix("card.") for each in found.named]
    return named or card_kinds(found.lab.game.content)


class Cards(Components):
    kind = "card"
    quick_reach = 0.015
    worth_needs_plain = False  # the tries give it

    def __init__(self, arm: Arm, game: KingdomWarSpec, given: object) -> None:
        known = names_of("kind of card", game.content.kinds.values(), "kinds")
        super().__init__(arm, asked_for(self.kind, given, known.__getitem__))
        for name in self.names if arm.plan.roster else ():  # a sweep may go down to no copies
            kind_in_deck(game.content, name)
        self._game = game

    def play(self, name: str, deals: range, plain: bool) -> Job:
        inputs = {"deals": [deals.start, deals.stop], "kind": name, "plain": plain}
        return self.job(play_paired, ("card", name), len(deals) * (1 if plain else 3), **inputs)

    def shared_jobs(self) -> Iterator[Job]:
        for deals in blocks(self.shared_games, _SHARED_A_JOB):
            yield self.job(play_shared, ("deck",), len(deals), deals=[deals.start, deals.stop])

    def worth(self, name: str) -> Estimate | None:
        gains, tries = (self.pairs[name].real[each] for each in ("gain", "tries"))
        return mean(gains, tries) if np.count_nonzero(tries) >= _FEWEST_DEALS else None

    def figures(self) -> dict[str, Figure]:
        content, figures = self._game.content, dict[str, Figure]()
        if self.shared_games:
            fit = DeckFit(self.shared, content)
            for kind in card_kinds(content):
                figures[f"card.{kind}.worth"] = Figure(POINTS, fit.mean_worth([kind]))
            figures[AVERAGE] = Figure(POINTS, fit.mean_worth([c.kind.name for c in content.cards]))
            figures |= card_figures(self.one_game_a_deal(), self._game)
        for kind, pairs in self.pairs.items():
            figures[f"card.{kind}.worth"] = Figure(POINTS, self.worth(kind))
            for name in course_of(content):
                real = pairs.real[name][: len(pairs.plain)]
                compared = _compared(real, pairs.plain[name], name in _AMOUNTS)
                figures |= {f"card.{kind}.{key}.{name}": each for key, each in compared.items()}
        return figures


def _compared(real: np.ndarray, plain: np.ndarray, is_amount: bool) -> dict[str, Figure]:
    sides = {"with": real, "without": plain}
    if is_amount:
        effect = Figure(RATING, mean(real - plain))
        ends = {name: Figure(NUMBER, mean(each)) for name, each in sides.items()}
    else:
        effect = Figure(POINTS, contrast(real, plain, 1)[0])
        ends = {name: Figure(SHARE, rate(each)) for name, each in sides.items()}
    return ends | {"effect": effect}
