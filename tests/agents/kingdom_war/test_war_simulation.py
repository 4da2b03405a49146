"""`master` on content that it has never met, and that gives it no hint."""

import dataclasses
from collections import Counter
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.kingdom_war.agent import MoveAgent
from duwang_agents.kingdom_war.players import KingdomWarPlayers
from duwang_agents.search.guide import Guide
from duwang_env import InputError, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war_v0 import CardKind, Content, Position, Skill, effects, skill
from duwang_training import match
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.games.kingdom_war.lab.trials import dealt
from war_planted import OMENS, WILDFIRE, bleed, burned, decisions, oracle, rebirth, with_generals

SHIFTS = [0, 4, 5]  # of the choices: the best is in the middle, first and last


def with_oracle(shift):
    return with_generals(oracle(np.roll(list(OMENS), -shift).tolist()))


def answers(held, deals, read=lambda game: True, **rules):
    """Those of the seat with the skill, when it is offered."""

    def offered(game):
        is_asked = game.decision == "skill" and game.skill is held
        return read(game) if is_asked else None

    return Counter(decisions(with_generals(held), offered, deals, held.name, **rules))


@pytest.mark.parametrize("agent", ["master", "master+search@16"])
def test_a_position_shows_whom_it_would_burn(agent):
    def move(seats):
        return Position(seats, WILDFIRE).hands("wildfire").play().move_of(agent)

    assert move("shu wei wei shu") == "H3_wildfire" and move("shu shu wei wei") == "pass"
    assert move("shu shu ?zhou_yu ?wu") == "pass"


def test_a_position_that_was_set_up_late_says_that_it_cannot_be_simulated():
    position = Position("shu wei wei shu", WILDFIRE).hands("wildfire").play().hp(4, 1)
    with pytest.raises(InputError, match="set up first"):
        position.move_of("master")


@pytest.mark.slow
def test_a_harmful_card_is_not_aimed_at_allies_alone():
    def hits_only_allies(game):
        if game.decision == "play" and any("wildfire" in each for each in game.legal):
            seat = game._question.seat
            return all(map(seat.is_ally, burned(seat)))
        return None

    found = decisions(WILDFIRE, hits_only_allies, 40)
    uses = [on_allies for on_allies, move in found if "wildfire" in move]
    assert len(uses) > 100 and sum(on_allies for on_allies, _ in found) > 20
    assert np.mean(uses) < 0.02


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_position_shows_the_choice_that_it_would_take(shift):
    position = Position("oracle shu wu qun", with_oracle(shift)).phase("draw", "yes")
    assert position.move_of("master") == "draw_three"


@pytest.mark.slow
@pytest.mark.parametrize("shift", SHIFTS)
def test_the_plainly_best_choice_is_taken_in_any_order(shift):
    found = decisions(with_oracle(shift), lambda g: g.decision == "choose" or None, 16, "oracle")
    taken = [move == "draw_three" for _, move in found]
    assert len(taken) > 40 and np.mean(taken) >= 0.8


@pytest.mark.parametrize(("hp", "move"), [(1, "yes"), (4, "pass")])
def test_a_position_shows_when_it_would_use_a_skill(hp, move):
    position = Position("rebirth shu wu qun", with_generals(rebirth)).hp(hp).turn()
    assert position.move_of("master") == move


@pytest.mark.slow
def test_a_skill_that_is_good_only_at_low_hp_is_used_only_there():
    found = answers(rebirth, 30, lambda game: np.sign(game._question.seat.hp - 2))
    assert found[-1, "yes"] > 9 * found[-1, "pass"] and found[1, "pass"] > 9 * found[1, "yes"]


@pytest.mark.parametrize(("change", "move"), [(1, "yes"), (-1, "pass")])
def test_a_greatest_hp_has_a_price(change, move):
    held = Skill("grow", "draw", lambda me, event: effects.change_max_hp(me, change))
    position = Position("grow shu wu qun", with_generals(held)).hp(2).phase("draw")
    assert position.move_of("master") == move


def test_a_delayed_trick_that_harms_is_not_left_with_an_ally():
    """It is judged only by a whole round, whose luck must not let it through."""

    def curse(use, target):
        yield from effects.damage(None, target, 2)

    kind = CardKind(
        "curse", "delayed", curse, lambda me: me.others()[1:2], picks=0, strikes=lambda c: c.black
    )
    content = Content.standard().extended({"deck": {"curse": "H3"}}, kinds=[kind])

    def moves(seats):
        hands = ("curse", "curse dodge", "curse slash", "curse peach", "curse nullify")
        return Counter(Position(seats, content).hands(h).play().move_of("master") for h in hands)

    assert moves("shu wei wei shu")["H3_curse"] and not moves("shu wei shu wei")["H3_curse"]


@pytest.mark.parametrize("budget", [2, None])
def test_a_search_finds_a_win_that_its_guide_passes_up(budget):
    first_move = SimpleNamespace(act=lambda observations, masks: masks.argmax(axis=1))
    spec = load_game("kingdom-war", rules={"seats": 3})
    search = KingdomWarPlayers(spec).search(Guide(first_move, spec), budget)
    position = Position("shu wei shu").hp(1, 1, 1).hands("slash", "duel").play()
    assert position.move_of(first_move) == "pass" and "slash" in position.move_of(search)


def test_an_edited_skill_is_new_under_its_old_name():
    known = next(each for each in Content.standard().skills if each.name == "diao_chan")
    edited = dataclasses.replace(known, effect=bleed.effect)

    def move(content):
        return Position("diao_chan shu wu wei", content).phase("end").move_of("master")

    assert (move(None), move(Content.standard().extended(skills=[edited]))) == ("yes", "pass")


@skill("damage_taken", when=lambda me, event: me.marks["ward"])
def _warded(me, amount):
    return 0


@skill("damage_taken", when=lambda me, event: me.marks["ward"])
def _cursed(me, amount):
    return amount + 3


def _take_the_mark(me, event):
    effects.mark(me, "ward", lasting=True)


@pytest.mark.slow
def test_a_mark_is_judged_by_what_it_does_later():
    """The two skills look alike to the network, and to the critic."""

    def share_used(later):
        held = Skill("charm", "end", _take_the_mark, marks=("ward",), also=(later,))
        # In the first round only, since later the turn limit would make both answers a draw.
        found = answers(held, 40, lambda game: game._table.turn <= 4, max_turns=10, seats=4)
        return found[True, "yes"] / (found[True, "yes"] + found[True, "pass"])

    assert share_used(_warded) > share_used(_cursed) + 0.4


def _position(content, general, is_wanted):
    spec = load_game("kingdom-war", content=content)
    game, plain = dealt(spec, 0, 0, general), AgentDriver("heuristic", spec)
    while not is_wanted(game):
        game.play(plain.choose(game, 0))
    return spec, game


@pytest.mark.parametrize("name", ["master", "master+search@16"])
def test_its_move_owes_nothing_to_the_hidden_cards(name):
    """The guess is right only for an agent that has seen the top of the pile."""

    @skill("end", choices=("odd", "even"))
    def guess(me, event):
        said = yield from effects.choose(me, ["odd", "even"])
        if (yield from effects.judgement(me)).red == (said == "odd"):
            effects.draw(me, 4)

    spec, game = _position(with_generals(guess), "guess", lambda game: game.decision == "choose")
    worlds = [game.resample(0, seed) for seed in range(5)]
    assert len({each._table.pile[-1].red for each in worlds}) == 2
    assert len({AgentDriver(load(name, game=spec, seed=0), spec).choose(e, 0) for e in worlds}) == 1


def test_a_bare_act_takes_the_networks_own_move():
    content = with_generals(oracle(list(OMENS)))
    spec, game = _position(content, "oracle", lambda game: game.decision == "choose")
    agent, seen = load("master", game=spec), [each[None] for each in game.observe(0).values()]
    assert agent.act(*seen) == MoveAgent(spec, agent.weights).act(*seen)
    assert type(agent) is not MoveAgent is type(load("master", game="kingdom-war"))


def everyone_has(held):
    rows = Content.standard().to_dict()["generals"]
    generals = {name: row | {"skills": [held.name]} for name, row in rows.items()}
    return Content.standard().extended({"generals": generals}, skills=[held])


@pytest.mark.parametrize("vector", [False, True])
def test_it_simulates_as_an_environments_opponent(vector):
    content, rules = (
        everyone_has(oracle(["bleed", "draw_three", "nothing"])),
        {"seats": 3, "max_turns": 2},
    )
    spec = load_game("kingdom-war", rules=rules, content=content)
    name, given = "duwang_env:OneSeat-v0", {"game": spec, "opponent": "master", "seat": 2}
    env = gymnasium.make_vec(name, 1, **given) if vector else gymnasium.make(name, **given)
    _, info = env.reset(seed=0)
    game = env.unwrapped._batch.objects[0].game if vector else env.unwrapped.game
    while not game.outcome:
        *_, info = env.step(info["action_mask"].argmax(axis=-1))
    assert next(each.name for each in game.events(0) if each.kind == "choose") == "draw_three"


@pytest.mark.slow
def test_it_simulates_in_a_process_of_its_own():
    content = everyone_has(oracle(["bleed", "draw_three", "nothing"]))
    spec = load_game("kingdom-war", rules={"seats": 3, "max_turns": 3}, content=content)
    moves = []
    for timeout in (None, 60):
        game = Game(spec.rules, seed=0, content=content)
        with GuardedAgent("master", spec, timeout) as agent:
            agent.reset(0)
            while not game.outcome:
                game.play(agent.choose(game, 0))
        moves.append(game.record()["moves"])
    assert moves[0] == moves[1] and "draw_three" in str(moves[0])


@pytest.mark.parametrize("timeout", [None, pytest.param(60, marks=pytest.mark.slow)])
def test_a_fault_in_an_option_that_is_only_tried_names_its_skill(timeout):
    @skill("draw", choices=("safe", "broken"))
    def gamble(me, event):
        effects.draw(me, {"safe": 1}[(yield from effects.choose(me, ["safe", "broken"]))])

    game = load_game("kingdom-war", rules={"seats": 3}, content=everyone_has(gamble))
    with pytest.raises(InputError, match=r"skill gamble .* KeyError"):
        match("master", "master", game=game, games=6, workers=1, move_timeout=timeout)
