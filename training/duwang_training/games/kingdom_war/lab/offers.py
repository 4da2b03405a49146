"""Counting the cards, skills and choices that seats are offered, and those that they take.

Cards of one kind make one move, and so do all gifts. A move may take a seat several steps, such as
a card, the word "gift" and a seat.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.kingdom_war.search.lines import Plan
from duwang_agents.kingdom_war.search.novelty import USING
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, Skill
from duwang_env.kingdom_war.engine.asking import YES, Question
from duwang_env.kingdom_war.engine.play_phase import gift_earns_draw, ways_to_play
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.game import Game
from duwang_training.lab.counts import MOVE_COUNTS, Tally

_SPENDING = ("vanguard", "yin_yang", "pair_draw", "pair_peach")


class Move(NamedTuple):
    verb: str  # "use", "recast", "skill", "choice", "spend", "gift" or "gift_that_draws"
    subject: str = ""  # a kind of card, a skill or a marker's word
    word: str = ""  # of a choice

    def __str__(self) -> str:
        return "_".join(filter(None, self))


@functools.lru_cache(maxsize=16)
def moves_of(content: Content) -> dict[Move, int]:
    """Each with its place in the counts."""
    kinds = list(dict.fromkeys(card.kind for card in content.cards))
    owners: list[tuple[str, Skill | CardKind]] = [(each.name, each) for each in kinds]
    owners += [(skill.name, part) for skill in content.skills for part in skill._parts]
    moves = [
        *(Move("use", each.name) for each in kinds),
        *(Move("recast", each.name) for each in kinds if each.recast),
        *(Move("gift"), Move("gift_that_draws")),
        *(Move("spend", word) for word in _SPENDING),
        *(Move("skill", each.name) for each in content.skills),
        *(Move("choice", name, word) for name, owner in owners for word in owner.choices),
    ]
    return {move: place for place, move in enumerate(dict.fromkeys(moves))}


def _with_card(seat: Seat, card: Card) -> Iterator[tuple[Move, Plan]]:
    """In the Play phase. A question with one option is not asked, and so is no step."""
    ways = ways_to_play(seat, card)
    for way in ways:
        plan = (card.name, way) if ways[1:] else (card.name,)
        yield Move(way, "" if way == "gift" else card.kind.name), plan
        for other in (others := seat.others()) if way == "gift" else ():
            if gift_earns_draw(seat, other):
                yield Move("gift_that_draws"), (*plan, str(other)) if others[1:] else plan


def _offered(question: Question) -> Iterator[tuple[Move, Plan]]:
    kind, about = question.kind, question.about
    if kind == "skill" and about and YES in question.options:
        yield Move("skill", about.name), (YES,)
    for option in question.options:
        if isinstance(option, str):
            if option in _SPENDING:
                yield Move("spend", option), (option,)
            elif about and kind not in USING:
                yield Move("choice", about.name, option), (option,)
        elif kind not in USING:
            continue
        elif isinstance(option, Skill):
            yield Move("skill", option.name), (str(option),)
        elif isinstance(option, Card):
            if kind == "play" and (option.gift or option.kind.recast):
                yield from _with_card(question.seat, option)
            else:
                yield Move("use", option.kind.name), (option.name,)


class Offer(NamedTuple):
    """What a seat could do at one decision."""

    number: int  # of the game's moves before it
    options: int
    plans: dict[Move, list[Plan]]

    def is_taken(self, move: Move, game: Game) -> bool:
        made, at = game._moves, self.number
        return any(tuple(made[at : at + len(plan)]) == plan for plan in self.plans[move])


class OfferTally(Tally):
    """It counts the moves of `content`, by default that of the games."""

    def __init__(self, games: int, content: Content | None = None) -> None:
        super().__init__(games)
        self._content = content
        self._offers = defaultdict[Game, list[Offer]](list)

    def begin(self, batch: Any) -> None:
        self._places = moves_of(self._content or batch.game.content)
        for name in MOVE_COUNTS:
            self.counts[name] = np.zeros((1, len(self._places)))
        self.moved(batch, np.arange(len(batch.objects)))

    def moved(self, batch: Any, rows: np.ndarray, *_: object, **__: object) -> None:
        for row in rows.tolist():
            game = batch.objects[row].game
            if not (question := game._question):
                self._count(game, self._offers.pop(game, []))
                continue
            plans: dict[Move, list[Plan]] = {}
            for move, plan in _offered(question):
                if move in self._places:
                    plans.setdefault(move, []).append(plan)
            if plans:
                self.note(game, Offer(len(game._moves), len(question.options), plans))

    def note(self, game: Game, offer: Offer) -> None:
        self._offers[game].append(offer)

    def _count(self, game: Game, offers: list[Offer]) -> None:
        rows = [
            (self._places[move], offer.is_taken(move, game), 1 / offer.options)
            for offer in offers
            for move in offer.plans
        ]
        places, taken, luck = np.reshape(rows, (-1, 3)).T
        for name, amounts in zip(MOVE_COUNTS, (1, 1, taken, luck), strict=True):
            np.add.at(self.counts[name][0], places.astype(int), amounts)
