"""Planted content for Kingdom War. None of it gives an agent a hint, such as an `intent`."""

import functools

from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.kingdom_war_v0 import CardKind, Content, Skill, effects, skill
from duwang_training.games.kingdom_war.lab.trials import dealt, play_out


def burned(user):
    """The next seat and its queue."""
    seats = user.everyone()
    following = seats[(seats.index(user) + 1) % len(seats)]
    return [each for each in following.queue() or [following] if each is not user]


wildfire = CardKind(
    "wildfire",
    "trick",
    lambda use, target: effects.damage(use.user, target, 1, "fire"),
    burned,
    picks=0,
)
WILDFIRE = Content.standard().extended(
    {"deck": {"wildfire": "H3 H5 S4 S6 C9 D2"}}, kinds=[wildfire]
)

OMENS = {
    "draw_one": lambda me: effects.draw(me, 1),
    "bleed": effects.lose_hp,
    "nothing": lambda me: None,
    "turn_over": effects.flip,
    "draw_three": lambda me: effects.draw(me, 3),
    "chain_self": effects.toggle_chain,
    "drop_card": lambda me: effects.discard_some(me, 1),
    "feed_others": lambda me: [effects.draw(each, 1) for each in me.others()],
}


def oracle(order):
    """Of its eight choices, to draw three is plainly the best."""

    def effect(me, event):
        flow = OMENS[(yield from effects.choose(me, order))](me)
        yield from flow if hasattr(flow, "send") else ()

    return Skill("oracle", "draw", effect, choices=tuple(order))


@skill("start")
def rebirth(me, event):
    """Its HP becomes 2."""
    effects.heal(me, max(2 - me.hp, 0))
    for _ in range(me.hp - 2):
        yield from effects.lose_hp(me)


@skill("draw", passive=True)
def plenty(me, event):
    event.amount += 3


@skill("end")
def bleed(me, event):
    yield from effects.lose_hp(me)


@skill("play", when=lambda me, event: me.others())
def bounty(me, event):
    effects.draw((yield from effects.choose_seat(me, me.everyone())), 4)


def with_generals(*skills):
    """A Wei general of 4 HP for each skill, under its name, and one with none."""
    rows = {each.name: {"factions": ["wei"], "hp": 4, "skills": [each.name]} for each in skills}
    blank = {"blank": {"factions": ["wei"], "hp": 4, "skills": []}}
    return Content.standard().extended({"generals": rows | blank}, skills=skills)


PLANTED = with_generals(plenty, bleed, bounty)


class _Decisions:
    """A watcher that notes `read(game)` at each decision, with the move that was then made."""

    def __init__(self, read):
        self._read, self.noted = read, []

    def begin(self, batch):
        self.moved(batch, range(len(batch.objects)))

    def moved(self, batch, rows, *_):
        for game in (batch.objects[row].game for row in rows):
            if not game.outcome and (found := self._read(game)) is not None:
                self.noted.append((found, game, len(game._moves)))


def decisions(content, read, deals, general=None, agent="master", **rules):
    """In the agent's self-play: what `read` gives where that is not None, and the move there."""
    spec = load_game("kingdom-war", rules=rules, content=content)
    games, watcher = (
        list(map(functools.partial(dealt, spec, 0, general=general), range(deals))),
        _Decisions(read),
    )
    play_out(games, AgentDriver(agent, spec), 0, watcher)
    return [(found, game._moves[at]) for found, game, at in watcher.noted]
