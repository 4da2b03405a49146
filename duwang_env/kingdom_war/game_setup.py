"""Checking that a game can be dealt from its options, its content and any generals given."""

import weakref
from collections import Counter
from collections.abc import Mapping

from duwang_env.core.errors import InputError, unknown, whole_number
from duwang_env.kingdom_war import faults, watchdog
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General
from duwang_env.kingdom_war.factions import CAREERIST, can_pair
from duwang_env.kingdom_war.options import Options, checked_options
from duwang_env.kingdom_war.spelling import refuse_misspellings

_guarded: weakref.WeakSet[Content] = weakref.WeakSet()


def _guard(content: Content) -> None:
    """Not as it is made, since it may then be extended with what its skills name."""
    if parts := faults.own_parts(content):
        refuse_misspellings(content, parts)
        watchdog.watch(filter(None, (faults.code_of(function) for *_, function in parts)))
    _guarded.add(content)


def checked_content(content: object) -> Content:
    if not isinstance(content, Content | None):
        raise InputError(
            f"content must come from Content.standard() or Content.load(), not {content!r}"
        )
    if content and content not in _guarded:
        _guard(content)
    return content or Content.standard()


def checked_setup(given_options: object, given_content: object) -> tuple[Options, Content]:
    """Each as given or its default, once it is sure that a game can be dealt from them."""
    options, content = checked_options(given_options), checked_content(given_content)
    needed = options.seats * options.draft_size
    if len(content.generals) < needed:
        raise InputError(
            f"{options.seats} seats need {needed} generals, but there are {len(content.generals)}"
        )
    if (deputies := sum(CAREERIST not in g.factions for g in content.generals)) < options.seats:
        raise InputError(
            f"a draft needs a deputy for each seat, and a careerist cannot be one: "
            f"{options.seats} seats need as many other generals, but there are {deputies}"
        )
    for key in options.command_table.keys() & content._command_table.keys():
        name = content._command_table[key]
        raise InputError(f"command_table.{key}: the content's command effect {name} takes {key}")
    if len(content.cards) < (least := 4 * options.seats):
        raise InputError(f"the deal takes {least} cards, but the deck has {len(content.cards)}")
    return options, content


def checked_generals(
    generals: object, content: Content, seats: int
) -> dict[int, tuple[General, General]]:
    """By seat, the main and deputy that are named in place of a draft."""
    if not isinstance(generals, Mapping):
        raise InputError(f"generals must map seats to (main, deputy), not {generals!r}")
    by_name, given = {each.name: each for each in content.generals}, {}
    for seat, pair in generals.items():
        if not (isinstance(pair, list | tuple) and len(pair) == 2):
            raise InputError(f"generals of seat {seat} must be (main, deputy), not {pair!r}")
        for stray in (each for each in pair if str(each) not in by_name):
            raise unknown("general", stray, by_name)
        main, deputy = (by_name[str(each)] for each in pair)
        if not can_pair(main.factions, deputy.factions):
            raise InputError(f"{main} and {deputy} cannot be main and deputy (K1)")
        given[whole_number("a seat in generals", seat, 0, seats - 1)] = main, deputy
    for general, count in Counter(each for pair in given.values() for each in pair).items():
        if count > 1:
            raise InputError(f"generals gives {general} twice")
    return given
