"""What a prompt holds."""

import hashlib
import re

import numpy as np
import pytest
from hypothesis import given, settings

from duwang_agents import load
from duwang_agents.text.replies import move_in
from duwang_agents.text.wording import VERSION, position_in, wording_of
from duwang_env import InputError, load_game
from duwang_env.core.driver import Scene
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.texts import LANGUAGES
from duwang_env.duwang.engine.state import CHARACTER_FIELDS
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from hands import position as hand_position
from helpers import FIGHTERS, random_actions, rule_sets, seeds
from text_models import moves_in

ROW = np.zeros(1, np.int64)
PEARLS, SMUGGLERS = "examples.pearl_divers:PearlDivers", "examples.smugglers:Smugglers"


def positions(game, seed, most=10**6):
    """Each decision of a random game, with its batch."""
    batch, random = game.batch(1, history=True), np.random.default_rng(seed)
    batch.deal(ROW, seed)
    events = [[] for _ in range(game.seats)]
    while (seat := batch.movers(ROW)[0]) != NO_MOVER and (most := most - 1) >= 0:
        events[seat] += batch.events(ROW)[0]
        yield batch, (position := position_in(batch, 0, list(events[seat])))
        batch.play(ROW, random_actions(position.mask[None], random))


def duwang_prompt(game, events=()):
    seen, spec = game.observe(game.player), load_game(rules=game.rules)
    found = next(positions(spec, 0))[1]._replace(
        observation=seen["observation"], mask=seen["action_mask"], events=events
    )
    return wording_of(spec, "en").prompt(found._replace(scene=Scene(game.player, None, {}, ())))


@pytest.mark.parametrize(
    ("name", "rules", "content"),
    [
        ("duwang", FIGHTERS, None),
        ("kingdom-war", {"seats": 4}, None),
        ("kingdom-war", {"seats": 5, "command_eggs": True}, "classic"),
        (SMUGGLERS, None, None),
        ("openspiel:leduc_poker", None, None),
        ("openspiel:backgammon", None, None),
    ],
)
def test_each_legal_move_is_listed_once_and_can_be_named(name, rules, content):
    game = load_game(name, rules=rules, content=content)
    for language in LANGUAGES:
        wording = wording_of(game, language)
        for _, position in positions(game, LANGUAGES.index(language), 70):
            options = wording.options(position)
            listed = sorted(action for each in options for action in each.actions)
            assert listed == np.flatnonzero(position.mask).tolist()
            names = {each.name: each.actions[0] for each in options}
            assert moves_in(wording.prompt(position)) == list(names)
            assert all(move_in(f"Move: {name}", names) == names[name] for name in names)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("duwang", None),
        ("kingdom-war", {"seats": 4}),
        (SMUGGLERS, None),
        ("openspiel:kuhn_poker", None),
    ],
)
def test_a_prompt_is_the_same_in_every_world_that_the_seat_cannot_tell_apart(name, rules):
    game = load_game(name, rules=rules)
    wording, secrets_differed = wording_of(game, "en"), 0
    for seed in range(2):
        for number, (batch, position) in enumerate(positions(game, seed, 40)):
            world = batch.resample(ROW, number)
            twin = position_in(world, 0, position.events)
            if name == "kingdom-war":  # a world has its own account of the past
                twin = twin._replace(events=world.objects[0].events(0))
            assert wording.prompt(twin) == wording.prompt(position)
            other = np.array([(position.scene.seat + 1) % game.seats])
            secrets_differed += not np.array_equal(world.look(ROW, other), batch.look(ROW, other))
    assert secrets_differed


def test_duwangs_history_names_no_card_that_the_opponent_has_kept_hidden():
    for seed in range(4):
        game, random = Game(seed=seed), np.random.default_rng(seed)
        while not any(event.kind in ("reshuffle", "show") for event in game.events("referee")):
            prompt = duwang_prompt(game, game.events(game.player)).split("\n", 1)[1]
            view, other = game.view("referee"), 1 - game.player
            assert "What has just happened" in prompt or view.turn == 0
            hidden = {*view.hands[other], view.face_down[other]}
            said = "\n\n".join(prompt.split("\n\n")[:-2])  # a move says which strikes it would stop
            assert not hidden & set(re.findall(r"[SHDC]\w+", said))
            game.play(random.choice(game.legal))


def longest_rules():
    """Every sentence of the rules applies, and every number is as long as it can be."""
    own = dict.fromkeys(CHARACTER_FIELDS, 98) | {"refill_to": 25, "finisher_min_hits": 10}
    own |= {"king_as_heavy": False, "king_blocks": False}
    shared = dict.fromkeys(CHARACTER_FIELDS, 99) | {"king_as_heavy": True, "king_blocks": True}
    hands = dict.fromkeys(["first_hand", "second_hand", "refill_to", "trim_to", "hand_limit"], 26)
    small = {"strike_damage": 1, "rage_damage": 1, "heavy_bonus": 1}
    return Rules(
        **shared | hands | small,
        max_turns=10_000,
        potions_per_turn=98,
        combos_count_as_hits=True,
        fatigue_from=99,
        roster={"a" * 40: {}, "b" * 40: own | dict.fromkeys(small, 2)},
        characters=["a" * 40, "b" * 40],
    )


def check_duwangs_prompts(rules, seed, most):
    game = load_game(rules=rules)
    for language in LANGUAGES:
        wording, beginnings = wording_of(game, language), {}
        for _, position in positions(game, seed, most):
            prompt = wording.prompt(position)
            assert max(len(prompt), len(wording.prompt(position, again=True))) < 4000
            rules_text = prompt.split("\n\n")[0]
            assert beginnings.setdefault(position.scene.seat, rules_text) == rules_text
        assert rules.characters or len(set(beginnings.values())) == 1


def test_the_longest_rules_fit():
    check_duwangs_prompts(longest_rules(), 0, 60)


@settings(max_examples=5)
@given(rule_sets, seeds)
def test_duwangs_prompt_is_short_and_begins_with_what_never_changes(rules, seed):
    check_duwangs_prompts(rules, seed, 20)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_rule_shows_in_the_prompt(language):
    def rules_text(name, **changes):
        game = load_game(name, rules=changes)
        return wording_of(game, language).rules(next(positions(game, 0))[1])

    for name in ("duwang", "kingdom-war", PEARLS):
        usual = rules_text(name)
        for rule, value in load_game(name).all_rules().items():
            other = {"deck": ACTION_NAMES[1:52], "command_table": {"K": "tribute"}}.get(rule)
            if isinstance(value, int):
                other = not value if isinstance(value, bool) else value + (1 if value < 3 else -1)
            if other is not None:
                assert rules_text(name, **{rule: other}) != usual, (name, rule)


def test_a_character_is_told_its_own_numbers_and_its_opponents():
    game = load_game(rules=FIGHTERS)
    texts = {
        each.scene.seat: wording_of(game, "en").prompt(each) for _, each in positions(game, 0, 9)
    }
    assert all(part in texts[0] for part in ("from 14 HP", "lands deals 2", "Strike damage: 1"))
    assert all(part in texts[1] for part in ("from 9 HP", "A K blocks", "Strike damage: 2"))


def test_equal_cards_are_one_move():
    game = hand_position(attacker="S4 H4 SJ HQ DJ", defender="")
    assert moves_in(duwang_prompt(game)) == ["S4", "H4", "stance"]
    game.play("S4")
    assert moves_in(duwang_prompt(game)) == ["SJ", "pass"]


def test_the_history_goes_back_to_the_seats_last_move():
    game = load_game()
    wording, last = wording_of(game, "en"), {}
    for _, position in positions(game, 3, 120):
        seat, told = position.scene.seat, wording.history(position)
        turns = [int(line.split()[1].rstrip(":")) for line in told if line.startswith("Turn")]
        now = max(event.amount for event in position.events if event.kind == "turn")
        assert turns[0] <= last.get(seat, 1) and turns[-1] == now and len(turns) <= 3
        last[seat] = now


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("pettingzoo.classic.tictactoe_v3:env", "its moves have no names"),
        ("pettingzoo.classic.rps_v2:env", "only a list of numbers"),
    ],
)
def test_a_game_with_no_readable_view_is_refused(name, why):
    with pytest.raises(InputError, match=f"cannot be played as text: .*{why}"):
        load("text:text_models:first", game=name)


def test_a_pettingzoo_game_that_names_its_moves_is_played():
    from pettingzoo.classic import tictactoe_v3

    def named():
        env = tictactoe_v3.env()
        names = [f"row {at // 3}, column {at % 3}" for at in range(9)]
        env.metadata = env.metadata | {"action_names": names, "description": "Make a line."}
        return env

    game = load_game(named)
    prompt = wording_of(game, "en").prompt(list(positions(game, 0, 2))[-1][1])
    assert "Make a line." in prompt and "0 0 0" in prompt and len(moves_in(prompt)) == 8


def test_the_prompt_has_not_changed_without_its_version():
    """Results of one version must compare. If the words change, raise VERSION and this digest."""
    digest = hashlib.sha256()
    for game in (load_game(), load_game(rules=FIGHTERS), load_game("openspiel:kuhn_poker")):
        for language in LANGUAGES:
            wording = wording_of(game, language)
            for _, position in positions(game, 0, 80):
                digest.update(wording.prompt(position).encode())
    assert (VERSION, digest.hexdigest()[:16]) == ("duwang-prompt/1", "e76b556a42d01242")
