"""Paired deals for one kind of card.

A *try* forks a game just after a seat has drawn the card, gives the seat a blank instead, and plays
on to the end with the same luck. An earlier verdict would carry the critic's errors into the worth.
"""

import random

import numpy as np

from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.factions import kind_of
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.games.kingdom_war.lab.blanks import PairedGame, Swap, with_spares
from duwang_training.games.kingdom_war.lab.cards import card_counts
from duwang_training.games.kingdom_war.lab.offers import OfferTally
from duwang_training.games.kingdom_war.lab.trials import play_out, random_draft
from duwang_training.lab.counts import Block, block_of
from duwang_training.lab.players import Player, agent_for

_TRIES_A_DECK = 3  # on average, in drawing every card once


def sampled_draws(game: PairedGame, kind: str) -> list[Swap]:
    """A list that fills as the game is played. Each draw of the kind has the same chance."""
    table, chance, swaps, read = game._table, random.Random(derive(game.seed, "tries")), [], 0
    copies = {card.name: card for card in game.content.cards if card.kind.name == kind}

    def at_pause() -> None:
        nonlocal read
        draws = (event for event, _ in table.log[read:] if event.kind == "draw")
        drawn = {name for event in draws for name in event.cards if name in copies}
        for seat in table.seats if drawn else ():
            for card in (each for each in seat.hand if each.name in drawn):
                if chance.random() < _TRIES_A_DECK / len(copies):
                    swaps.append(game.swap_now(seat.index, card))
        read = len(table.log)

    table.on_pause = at_pause
    return swaps


def _won(game: Game, seat: int) -> int:
    assert game.outcome
    return int(game.outcome.rewards[seat] > 0)


def _course(game: Game) -> dict[str, int]:
    """What a card's presence may change."""
    assert game.outcome
    table, faction = game._table, game.outcome.faction
    return {
        "turns": table.turn,
        "damage": sum(event.amount for event, _ in table.log if event.kind == "damage"),
        "last_stand": int(table.last_stand),
        "wins.first_seat": _won(game, 0),
        f"wins.{kind_of(faction)}" if faction else "no_winner": 1,
    }


def play_paired(
    player: Player, game: KingdomWarSpec, seed: int, deals: list[int], kind: str, plain: bool
) -> Block:
    """With tries of `kind`, or if `plain` with a blank for each of its copies from the start."""
    content, size = with_spares(game.content, game.content.cards), len(game.content.cards)
    if plain:
        content = content.with_blanks(card for card in content.cards if card.kind.name == kind)
    with agent_for(player, game.with_content(content)) as agent, faults.reporting():
        seeds = (derive(seed, "deal", deal) for deal in range(*deals))
        games = [PairedGame(game.rules, content, each, size) for each in seeds]
        swaps = [sampled_draws(each, kind) for each in games]
        for each in games:
            for pick in random_draft(each):
                each.play(pick)
        offers = None if plain else OfferTally(len(games), game.content)
        play_out(games, agent, derive(seed, "agents", deals[0]), offers)
        forks = [list(each.forks(its)) for each, its in zip(games, swaps, strict=True)]
        if every := [fork for some in forks for fork in some]:
            play_out(every, agent, derive(seed, "forks", deals[0]))
    block = block_of([{**card_counts(each), **_course(each)} for each in games])
    gains = [
        sum(_won(real, swap.seat) - _won(fork, swap.seat) for swap, fork in zip(*its, strict=True))
        for real, *its in zip(games, swaps, forks, strict=True)
    ]
    tried = {"gain": np.array(gains), "tries": np.array(list(map(len, swaps)))}
    return dict(offers.counts if offers else {}) | block | tried
