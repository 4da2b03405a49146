"""From observations and masks to the network's inputs: a row for each decision and each move."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from duwang_agents.kingdom_war.network import records
from duwang_agents.kingdom_war.network.catalogue import Tables
from duwang_agents.kingdom_war.network.moves import read_move
from duwang_agents.kingdom_war.network.records import ACTION_OF, ROW, width_of
from duwang_agents.kingdom_war.network.seats import (
    IS_SOURCE,
    IS_TARGET,
    NOBODY,
    View,
    marked,
    read_seats,
)
from duwang_agents.kingdom_war.network.situation import copy, read_situation
from duwang_env.core.jit import kernel
from duwang_env.kingdom_war import fields

SITUATION, MOVE, _SEAT = map(width_of, (records.SITUATION, records.MOVE, records.SEAT))


class Features(NamedTuple):
    """The moves of a decision are together, in the order of their actions."""

    situations: np.ndarray
    topics: np.ndarray  # by decision, some things of the catalogue
    moves: np.ndarray
    links: np.ndarray  # by move: its decision, its action and two things


def _fill(seen, masks, arrays, situations, topics, moves, links, seats, numbers, facts) -> None:  # type: ignore[no-untyped-def]
    tables, made = Tables(*arrays), 0
    for row in range(len(seen)):
        view = View(
            seen[row], tables.places[0], tables.things, tables.cards, seats[row], facts[row]
        )
        it = situations[row]
        read_seats(view, tables.lasting)
        picked = read_situation(view, tables, it, topics[row])
        copy(numbers[row], 0, it["me"])
        copy(numbers[row], _SEAT * marked(view, IS_SOURCE), it["source"])
        copy(numbers[row], _SEAT * marked(view, IS_TARGET), it["target"])
        for action in range(masks.shape[1]):
            if masks[row, action]:
                move, link, what = moves[made], links[made], tables.actions[action]
                link[ROW], link[ACTION_OF] = row, action
                seat = read_move(view, tables, it, topics[row], picked, what, move, link)
                copy(numbers[row], _SEAT * seat, move["seat"])
                made += 1


_fill = kernel(_fill, folders=[Path(fields.__file__)])


def features(tables: Tables, seen: np.ndarray, masks: np.ndarray) -> Features:
    """For checked observations and masks."""
    rows, legal = len(seen), np.count_nonzero(masks)
    found = Features(
        np.zeros((rows, SITUATION), np.float32),
        np.zeros((rows, records.TOPICS), np.int64),
        np.zeros((legal, MOVE), np.float32),
        np.zeros((legal, len(records.LINKS)), np.int64),
    )
    numbers = np.zeros((rows, (NOBODY + 1) * _SEAT), np.float32)
    _fill(
        seen,
        masks,
        tuple(tables),
        np.frombuffer(found.situations, records.SITUATION),
        found.topics,
        np.frombuffer(found.moves, records.MOVE),
        found.links,
        numbers.view(records.SEAT),
        numbers,
        np.zeros((rows, NOBODY + 1), records.FACTS),
    )
    return found
