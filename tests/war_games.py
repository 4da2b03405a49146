"""Random games of Kingdom War, and what must hold in all of them.

To check many more than the tests do: python tests/war_games.py 100000
"""

import random
import sys
from collections import Counter

from duwang_env.kingdom_war.definitions import TRIGGERS
from duwang_env.kingdom_war.engine.asking import QUESTIONS, WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war_v0 import Content, Game, Options
from duwang_training.kingdom_war.census import CONCEPTS, Census


def options_for(seed):
    pick = random.Random(seed).choice
    table = pick([{}, {}, {"A": "attack", "6": "disable", "K": "tribute", "S": "draw"}])
    switches = {name: pick([False, True]) for name in ("markers_once", "command_eggs")}
    return Options(seats=3 + seed % 6, draft_size=pick([5, 6]), command_table=table, **switches)


def random_game(seed, options=None, content=None):
    """Yield one game at each of its decisions, and at its end."""
    game = Game(options or options_for(seed), seed=seed, content=content)
    pick = random.Random(seed).choice
    while game.player is not None:
        yield game
        game.play(pick(game.legal))
    yield game


def finished(seed=0, options=None, content=None):
    *_, game = random_game(seed, options, content)
    return game


def check(game):
    table = game._table
    cards = table.pile + table.discards + table.in_play
    for seat in table.seats:
        cards += seat.cards + [card for each in seat.judge_zone for card in each.cards]
        assert seat.hp <= seat.max_hp and len(set(seat.markers)) == len(seat.markers)
    assert len(cards) == len(set(cards)) == len(game.content.cards)
    if table.turn:
        generals = table.pool + [p.general for s in table.seats for p in s.posts if p.general]
        assert len(generals) == len(set(generals)) == len(game.content.generals)
    if not game.outcome:
        assert len(set(game.legal)) == len(game.legal) > 1
        assert table.seats[game.player].alive or game._question.kind in ("take", "target")


def everything():
    """What random play should set off. Modifiers act with no event; scenarios test those."""
    content = Content.standard()
    return {
        *(f"card.{name}" for name in content.kinds),
        *(f"skill.{each.name}" for each in content.skills if each.moment in (*TRIGGERS, "as")),
        *(f"concept.{name}" for name in CONCEPTS),
        *(f"order.{name}" for name in EFFECTS),
        *(f"question.{name}" for name in QUESTIONS),
        *(f"move.{name}" for name in WORDS),
    }


def survey(seeds, check_every=1):
    """The number of games in which each thing fired."""
    fired, census = Counter(), Census()
    for seed in seeds:
        seen = set()
        try:
            for step, game in enumerate(random_game(seed)):
                census.watch(game)
                if step % check_every == 0 or game.outcome:
                    check(game)
                seen.add(f"question.{game._question.kind}" if game._question else "games")
        except Exception as error:
            raise AssertionError(f"in the game of seed {seed}") from error
        kinds = {"use": "card", "play": "card", "skill": "skill", "order": "order"}
        seen |= {f"{kinds[e.kind]}.{e.name}" for e in game.events("referee") if e.kind in kinds}
        seen |= {f"move.{move}" for move in game._moves}
        fired.update(seen | census.close(game).keys())
    return fired


if __name__ == "__main__":
    counts = survey(range(int(sys.argv[1])), check_every=25)
    print({end: counts[end] for end in ("games", "victory", "turn_limit", "no_cards")})
    print("rarest:", sorted((counts[name], name) for name in everything())[:10])
