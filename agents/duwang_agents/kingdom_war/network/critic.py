"""Each seat's chance of winning, judged with every secret in view.

The layers correct a plain guess at each seat's strength in HP. A faction's strength is the sum of
its seats', and its chance goes as the cube of that: a side with twice the seats has twice the HP
and twice the turns.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.backends import Backend
from duwang_agents.kingdom_war.network.catalogue import Catalogue, held_group
from duwang_agents.kingdom_war.network.layers import CRITIC_EMBEDDING, Weights
from duwang_agents.kingdom_war.network.names import HELD, WORN
from duwang_agents.network import Sizes
from duwang_env.kingdom_war.definitions import LASTING, CardKind
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.game import Game

# Each of a seat's numbers, and what it is divided by.
_NUMBERS = {"alive": 1, "hp": 4, "max_hp": 4, "held": 4, "wait": 8, "seats": 8, "living": 8}
_NUMBERS |= {"hidden": 1, "chained": 1, "face_down": 1, "markers": 1, "skips": 1, "last_stand": 1}
_FLAGS = ["drafting", "contested", "asked", "source", "target", "aimed_at", "countered", "slashed"]
_FLAGS += ["drunk", "start", "judge", "draw", "play", "discard", "end"]
_QUESTIONS = ("play", "how", "target", "dodge", "slash", "nullify", "rescue", "skill", "discard")
_COLUMNS = [*_NUMBERS, *_FLAGS, *(f"asked {each}" for each in _QUESTIONS)]
_AT = {name: column for column, name in enumerate(_COLUMNS)}
_FIRST_HELD, _FIRST_WORN = len(_COLUMNS), len(_COLUMNS) + len(HELD)
SEAT = _FIRST_WORN + len(WORN)
_DIVISORS = np.array(list(_NUMBERS.values()), np.float32)
_ASKED = {each: _AT[f"asked {each}"] for each in _QUESTIONS}
_WHOLE = len(_NUMBERS) + 4  # of what is listed for a living seat
_WIDTH, _POOLED = 48, 24


class Positions(NamedTuple):
    """Arrays by game and seat."""

    seats: Any  # its features
    things: Any  # its main, its deputy, and what a question that concerns it is about
    factions: Any  # the first seat of its faction, were all to reveal


def critic_sizes() -> Sizes:
    inputs = SEAT + CRITIC_EMBEDDING
    return {
        "critic_seat": (_WIDTH, inputs),
        "critic_pooled": (_POOLED, _WIDTH),
        "critic_hidden": (_WIDTH, _WIDTH + 2 * _POOLED),
        "critic_linear": (1, inputs),
        "critic_strength": (2, _WIDTH),
    }


@functools.lru_cache(maxsize=32)
def _card_columns(catalogue: Catalogue) -> tuple[list[int], dict[CardKind, list[int]]]:
    """That of each card in a hand, and those of each kind on the table."""
    content = catalogue.content
    held = [_FIRST_HELD + held_group(card.kind) for card in content.cards]
    worn = {
        kind: [_FIRST_WORN + WORN.index(n) for n in {kind.name, kind.category} if n in WORN]
        for kind in content.kinds.values()
        if kind.category in LASTING
    }
    return held, worn


def _factions(seats: Sequence[Seat], contested: list[Seat]) -> list[int]:
    """A hidden seat is `contested` if the order of revealing may decide its faction (K5)."""
    table, factions = seats[0].table, [seat.faction for seat in seats]
    if None in factions:
        admitted, hidden = list(table.admitted), [s for s in table.in_order if not s.faction]
        for seat in hidden:
            factions[seat.index] = would_announce(seat, admitted)
        for seat in hidden:
            if (wished := would_announce(seat, list(table.admitted))) != factions[seat.index]:
                contested += [seat, *(each for each in hidden if factions[each.index] == wished)]
    return list(map(factions.index, factions))


def _moment(game: Game, contested: list[Seat]) -> list[tuple[Seat, int]]:
    """The flags that say what is going on, each with its seat."""
    table, question = game._table, game._question
    owner = table.owner
    flags = [(seat, _AT["contested"]) for seat in set(contested)]
    flags.append((owner, _AT[table.phase]))
    if owner.slashes:
        flags.append((owner, _AT["slashed"]))
    if owner.drunk:
        flags.append((owner, _AT["drunk"]))
    if table.resolving:
        use = table.resolving[-1]
        flags += [(seat, _AT["aimed_at"]) for seat in use.targets[use.place + 1 :]]
    if question:
        flags.append((question.seat, _ASKED.get(question.kind, _AT["asked"])))
        if question.source:
            flags.append((question.source, _AT["source"]))
        if question.target:
            flags.append((question.target, _AT["target"]))
            if question.kind == "nullify" and question.number % 2:
                flags.append((question.target, _AT["countered"]))
    return flags


def positions(catalogue: Catalogue, games: Sequence[Game], seats: int) -> Positions:
    """A table with fewer than `seats` is filled up with dead ones."""
    held, worn = _card_columns(catalogue)
    rows: list[int] = []  # `_WHOLE` numbers for each living seat
    ones: list[int] = []  # the cells to add 1 to
    factions: list[int] = []
    general, thing_of = catalogue.general, catalogue.thing_of
    for number, game in enumerate(games):
        table, question, first = game._table, game._question, number * seats
        size, living = len(table.seats), len(table.in_order)
        if table.phase == "draft":  # nothing is shown of it, so a draft is judged by what follows
            factions += range(seats)
            for at in range(first, first + size):
                rows += (1, 0, 0, 0, at - first, size, size, 0, 0, 0, 0, 0, 0, at, 0, 0, 0)
                ones.append(at * SEAT + _AT["drafting"])
            continue
        contested: list[Seat] = []
        factions += (*_factions(table.seats, contested), *range(size, seats))
        concerned = question and (question.target or question.seat)
        for wait, s in enumerate(table.in_order):
            (main, deputy), at = s.posts, first + s.index
            about = thing_of.get(question.about, 0) if question and s is concerned else 0
            # fmt: off
            rows += (
                1, s.hp, s.max_hp, len(s.hand), wait, size, living, not s.faction, s.chained,
                s.face_down, len(s.markers), len(s.skips), table.last_stand,
                at, general(main.general, "main"), general(deputy.general, "deputy"), about,
            )
            # fmt: on
            cell = at * SEAT
            for card in s.hand:
                ones.append(cell + held[card.index])
            for kind in s._placed_kinds:
                for column in worn.get(kind, ()):
                    ones.append(cell + column)
        for seat, column in _moment(game, contested):
            ones.append((first + seat.index) * SEAT + column)
    total, listed = len(games) * seats, np.array(rows, np.int64).reshape(-1, _WHOLE)
    found = np.bincount(np.array(ones, np.int64), minlength=total * SEAT).astype(np.float32)
    found, things = found.reshape(total, SEAT), np.zeros((total, 3), np.int64)
    places = listed[:, len(_NUMBERS)]
    found[places, : len(_NUMBERS)] = listed[:, : len(_NUMBERS)] / _DIVISORS
    things[places] = listed[:, len(_NUMBERS) + 1 :]
    shape = len(games), seats
    return Positions(
        found.reshape(*shape, SEAT), things.reshape(*shape, 3), np.reshape(factions, shape)
    )


def chances(weights: Weights, things: Any, given: Positions, order: Any, backend: Backend) -> Any:
    """By game and seat. `order` holds the numbers from 0 for the seats, in the backend's array."""
    layer, seats, vectors = backend.layers(weights), given.seats, things[given.things]
    alive, drafting = seats[..., :1], seats[..., _AT["drafting"]]
    # With more of the generals than their worth, the layers learn games by heart.
    inputs = backend.join([seats, vectors[:, :, 2, :-1]], 2)
    own = backend.relu(layer("critic_seat", inputs))
    allied = (given.factions[:, :, None] == given.factions[:, None]) * alive[:, None, :, 0]
    pooled = layer("critic_pooled", own) * alive / 3
    allies = allied @ pooled
    sides = backend.join([own, allies, pooled.sum(1)[:, None] - allies], 2)
    outputs = layer("critic_strength", backend.relu(layer("critic_hidden", sides)))
    guess = 2 + 4 * seats[..., _AT["hp"]] + 1.6 * seats[..., _AT["held"]]
    guess = guess - 2 * seats[..., _AT["face_down"]] + vectors[:, :, :2, -1].sum(2)
    strength = guess + 2 * (outputs[..., 0] + layer("critic_linear", inputs)[..., 0])
    strength = (strength + (strength * strength + 1) ** 0.5) / 2  # smoothly kept above 0
    odds = (allied @ strength[..., None])[..., 0] ** 3
    shares = odds / ((odds * (given.factions == order)).sum(1)[:, None] + 1e-9)
    return shares + drafting * (0.2 + 0.2 * outputs[..., 1])  # allies to come win together
