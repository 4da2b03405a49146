"""What many tests need: random play, random rules and the command line."""

import contextlib
import dataclasses
import io
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import strategies as st

from duwang_agents.loading import checkpoint_of
from duwang_app.cli import main
from duwang_env import load_game
from duwang_env.duwang.engine.state import CHARACTER_FIELDS
from duwang_env.duwang_v0 import ACTION_NAMES, OBSERVATION_SLICES, Game, Rules
from duwang_training.arena.rewards import own_seat
from duwang_training.arena.schedule import Schedule, each_seat
from duwang_training.arena.scoring import seat_scores
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.game import lab_of
from duwang_training.lab.plan import planned
from duwang_training.lab.players import network_of, starting_point

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
MINIATURE = Rules.load(ROOT / "examples" / "miniature.toml")
# The two differ in every field that a character has.
FIGHTERS = Rules(
    max_turns=30,
    characters=["brawler", "medic"],
    roster={
        "brawler": {"start_hp": 9, "refill_to": 6, "strike_damage": 2, "rage_damage": 3}
        | {"heavy_bonus": 2, "finisher_damage": 5, "king_as_heavy": True},
        "medic": {"start_hp": 14, "rage_threshold": 8, "potion_heal": 3, "king_blocks": True}
        | {"finisher_min_hits": 1, "finisher_per_hit": 1},
    },
)
seeds = st.integers(0, 2**64)


@st.composite
def any_rules(draw):
    refill_to, trim_to, hand_limit = sorted(draw(st.integers(1, 26)) for _ in range(3))
    amounts = ["strike_damage", "rage_damage", "heavy_bonus", "finisher_damage", "potion_heal"]
    amounts += ["finisher_per_hit"]
    start_hp = draw(st.sampled_from([20, 1, 6, 99]))
    deck_size = draw(st.sampled_from([52, 2 * hand_limit]) | st.integers(2 * hand_limit, 52))
    switches = [name for name, value in vars(Rules()).items() if isinstance(value, bool)]
    rules = Rules(
        refill_to=refill_to,
        trim_to=trim_to,
        hand_limit=hand_limit,
        first_hand=draw(st.integers(0, hand_limit)),
        second_hand=draw(st.integers(0, hand_limit)),
        start_hp=start_hp,
        deck=draw(st.randoms(use_true_random=True)).sample(ACTION_NAMES[:52], deck_size),
        fatigue_from=draw(st.sampled_from([0, 2, 5] + [1] * (start_hp > 1))),
        max_turns=draw(st.sampled_from([25, 1, 4])),
        rage_threshold=draw(st.sampled_from([5, 0, 99])),
        potions_per_turn=draw(st.sampled_from([99, 0, 1, 2])),
        finisher_min_hits=draw(st.integers(0, 3)),
        **{name: draw(st.sampled_from([1, 0, 2, 3, 99])) for name in amounts},
        **{name: draw(st.booleans()) for name in switches},
    )
    if draw(st.booleans()):
        return rules
    own = {name: st.sampled_from([0, 1, 2, 3, 99]) for name in CHARACTER_FIELDS}
    own |= {"start_hp": st.sampled_from([2, 7, 99]), "refill_to": st.integers(1, trim_to)}
    own |= {"king_as_heavy": st.booleans(), "king_blocks": st.booleans()}
    roster = {name: draw(st.fixed_dictionaries({}, optional=own)) for name in "ab"}
    return dataclasses.replace(rules, roster=roster, characters=["a", "b"])


rule_sets = st.sampled_from([Rules(max_turns=30), MINIATURE, FIGHTERS]) | any_rules()


def random_play(rules, seed):
    """Yield one game at each of its decisions, and at its end."""
    game, random = Game(rules, seed=seed), np.random.default_rng(seed)
    while game.player is not None:
        yield game
        game.play(ACTION_NAMES.index(random.choice(game.legal)))
    yield game


def finished_game(rules=None, seed=0):
    return list(random_play(rules, seed))[-1]


def random_actions(masks, random):
    return ((1 + random.random(np.shape(masks))) * masks).argmax(axis=-1)


def field(observation, name):
    return observation[..., OBSERVATION_SLICES[name]]


def as_batch(game):
    seen = game.observe(game.player)
    return seen["observation"][None], seen["action_mask"][None]


class FirstLegal:
    def act(self, observations, action_masks):
        return action_masks.argmax(axis=1)


def play_aec(env, seed):
    """Play first-legal moves; return each agent's total from `last` and the order of movers."""
    env.reset(seed=seed)
    totals, movers = dict.fromkeys(env.agents, 0), []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        movers.append(agent)
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    return list(totals.values()), movers[:-2]


def play_block(agents, rules, seed, deals, watcher=None):
    """The first agent's scores in Duwang, by deal and by its seat."""
    game = load_game(rules=rules)
    outcomes = Schedule(game, seed, each_seat(2)).play_block(agents, deals, watcher)
    return own_seat(seat_scores(game, outcomes)).copy()


def scores(agents, rules, seed, deals, watcher=None):
    return play_block(agents, rules, seed, range(deals), watcher)


def shipped(name):
    """A shipped agent, as the lab holds a network."""
    return network_of(checkpoint_of(name))


def self_play(network, game, seed, games, examples=False):
    """The `Reading` of the lab's match of a network against itself."""
    lab = lab_of(game)
    plan = planned(lab, "quick", games=games)
    arm = Arm(game, starting_point(lab, plan), plan, seed)
    arm.players = [network]
    (job,) = matches.self_play(arm, examples=examples)
    return job.work(**job.inputs)


def full_width(text):
    """As a Chinese keyboard types it."""
    return "".join(chr(ord(each) + 0xFEE0) for each in text)


def duwang(*arguments):
    """Run the command in this process; return its exit code, output and errors."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["duwang", *map(str, arguments)]),
        mock.patch.object(sys, "path", list(sys.path)),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return stop.code, out.getvalue(), err.getvalue()
    raise AssertionError("the command returned without an exit code")


@contextlib.contextmanager
def full_disk(room):
    """No file that this process writes can grow past so many bytes."""
    resource = pytest.importorskip("resource")
    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)
