"""Random games of Kingdom War, and what must hold in all of them.

To check many more than the tests do: python tests/support/war_games.py 100000 classic
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from duwang_env.kingdom_war.copying import containers_of
from duwang_env.kingdom_war.definitions import MODIFIERS
from duwang_env.kingdom_war.engine.asking import QUESTIONS, WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.engine.zones import all_cards
from duwang_env.kingdom_war_v0 import Content, Game, Options
from duwang_training.games.kingdom_war.lab.tally import CONCEPTS, TableTally
from duwang_training.lab.arms import Arm
from duwang_training.lab.game import lab_of
from duwang_training.lab.plan import planned
from duwang_training.lab.players import starting_point

_ASKED_OF_THE_DEAD = ("take", "target", "victim", "choose")  # within its own card or skill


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
        cards += all_cards(seat)
        assert seat.hp <= seat.max_hp and len(set(seat.markers)) == len(seat.markers)
    assert len(cards) == len(set(cards)) == len(game.content.cards)
    if table.turn:
        generals = table.pool + [p.general for s in table.seats for p in s.posts if p.general]
        assert len(generals) == len(set(generals)) == len(game.content.generals)
    if not game.outcome:
        assert len(set(game.legal)) == len(game.legal) > 1
        assert table.seats[game.player].alive or game._question.kind in _ASKED_OF_THE_DEAD


def scramble(game, viewer, chooser):
    """Deal again every card and general that `viewer` has not seen."""
    table, me = game._table, game._table.seats[viewer]
    others = [seat for seat in table.seats if seat is not me]
    unseen = [at for at in range(len(table.pile)) if viewer not in table.peeked.get(at, ())]
    cards = [table.pile[at] for at in unseen] + [card for seat in others for card in seat.hand]
    chooser.shuffle(cards)
    for at in unseen:
        table.pile[at] = cards.pop()
    for seat in others:
        seat.hand[:] = [cards.pop() for _ in seat.hand]
    posts = [p for seat in others for p in seat.posts if not p.revealed and p not in me.viewed]
    generals = table.pool + [post.general for post in posts]
    chooser.shuffle(generals)
    for post in posts:
        post.general = generals.pop()
        post.female = post.general.female
    table.pool = generals
    for seat in others:
        chooser.shuffle(seat.offer)
        seat.refresh()


def known(game, viewer):
    seen = game.observe(viewer)
    return seen["observation"].tobytes(), seen["action_mask"].tobytes(), game.events(viewer)


def check_secrets(game, chooser):
    """K54, for one seat. It is a true test, and returns True, if the secrets did change."""
    twin, viewer = game.copy(), chooser.randrange(game.options.seats)
    scramble(twin, viewer, chooser)
    assert known(twin, viewer) == known(game, viewer)
    return twin.view("referee").seats != game.view("referee").seats


@contextmanager
def modifiers_noted(seen, content):
    """A modifier leaves no event, so it has fired when it has changed a value."""

    def noted(skill, effect, me, value):
        if (changed := effect(me, value)) != value:
            seen.add(f"skill.{skill.name}")
        return changed

    with ExitStack() as stack:
        for skill in content.skills:
            if skill.moment in MODIFIERS:
                spy = partial(noted, skill, skill.effect)
                stack.enter_context(patch.dict(vars(skill), effect=spy))
        stack.callback(containers_of.cache_clear)  # it would remember the spies
        yield


def everything(roster="standard"):
    """What random play should set off."""
    content = Content.load(roster)
    if roster == "classic":  # it has no commands, careerists and the like
        return {f"skill.{each.name}" for each in content.skills}
    return {
        *(f"card.{name}" for name in content.kinds),
        *(f"skill.{each.name}" for each in content.skills),
        *(f"concept.{name}" for name in CONCEPTS if name != "defector"),
        *(f"order.{name}" for name in EFFECTS),
        *(f"question.{name}" for name in QUESTIONS),
        *(f"move.{name}" for name in WORDS),
    }


def survey(seeds, check_every=1, roster="standard", secrets=1):
    """The number of games in which each thing fired."""
    fired, counts, content = Counter(), TableTally(1), Content.load(roster)
    for seed in seeds:
        seen, chooser = set(), random.Random(f"secrets {seed}")
        secrets_at = [chooser.randrange(20 * options_for(seed).seats) for _ in range(secrets)]
        try:
            with modifiers_noted(seen, content):
                for step, game in enumerate(random_game(seed, content=content)):
                    counts.watch(game)
                    if step % check_every == 0 or game.outcome:
                        check(game)
                    if step in secrets_at and check_secrets(game, chooser):
                        seen.add("secrets_kept")
                    seen.add(f"question.{game._question.kind}" if game._question else "games")
        except Exception as error:
            raise AssertionError(f"in the game of seed {seed}") from error
        kinds = {"use": "card", "play": "card", "skill": "skill", "order": "order"}
        seen |= {f"{kinds[e.kind]}.{e.name}" for e in game.events("referee") if e.kind in kinds}
        seen |= {f"move.{move}" for move in game._moves}
        fired.update(seen | counts.close(game).keys())
    return fired


def arm_of(game, general, games=None, roster=False):
    """An arm of the quick preset, with the heuristic in every seat."""
    lab = lab_of(game)
    plan = replace(planned(lab, "quick", games=games), roster=roster)
    return Arm(game, starting_point(lab, plan), plan, 0, general)


if __name__ == "__main__":
    seeds, roster = range(int(sys.argv[1])), [*sys.argv, "standard"][2]
    with ProcessPoolExecutor() as pool:
        shares = (seeds[first : first + 250] for first in seeds[::250])
        counts = sum(pool.map(partial(survey, check_every=5, roster=roster), shares), Counter())
    totals = ("games", "victory", "turn_limit", "no_cards", "secrets_kept")
    print({name: counts[name] for name in totals})
    print(Counter(name.partition(".")[0] for name in everything(roster)))
    print("rarest:", sorted((counts[name], name) for name in everything(roster))[:10])
    if missing := everything(roster) - counts.keys():
        sys.exit(f"never fired: {sorted(missing)}")
