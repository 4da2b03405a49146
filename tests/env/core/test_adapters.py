"""Other libraries' games are read as those libraries read them."""

import functools
import pickle
import random
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from gymnasium import spaces
from pettingzoo.utils import parallel_to_aec

from duwang_env import InputError, check_game, load_game
from duwang_env.core import pettingzoo_play
from duwang_env.core.spec import FORFEIT, NO_MOVER, play_at_random
from toy_games import Endless, Heap, Lopsided, Unseeded

pytestmark = pytest.mark.filterwarnings("ignore:The old environment creation API")
ROW = np.array([0])
HANABI, RPS = "pettingzoo.classic.hanabi_v5:env", "pettingzoo.classic.rps_v2:env"
CROSSES = "pettingzoo.classic.tictactoe_v3:env"


class Plain(Heap):
    """Always seven stones, and no stated range."""

    def __init__(self, **rules):
        super().__init__(**rules)
        del self.metadata["reward_range"]

    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.left = self._stones


class Stale(Plain):
    def _clear_rewards(self):
        """What a player last earned stays in `rewards`."""

    def _accumulate_rewards(self):
        self._cumulative_rewards[self.agent_selection] += self.rewards[self.agent_selection]


class Wiped(Plain):
    def step(self, action):
        super().step(action)
        self._clear_rewards()


class Farewell(Plain):
    """Whoever is still there gets 100 as another leaves."""

    def _was_dead_step(self, action):
        super()._was_dead_step(action)
        self.rewards = dict.fromkeys(self.agents, 100)
        self._accumulate_rewards()


class Walkout(Plain):
    def step(self, action):
        super().step(action)
        self.agents = self.agents if self.left else []


class Unpaid(Plain):
    def _accumulate_rewards(self):
        pass


class PaidAgain(Plain):
    def step(self, action):
        mover, had = self.agent_selection, self._cumulative_rewards[self.agent_selection]
        super().step(action)
        if mover in self.agents:
            self._cumulative_rewards[mover] += had


class Lingering(Plain):
    def _was_dead_step(self, action):
        pass


class Stuck(Lingering):
    def _tell(self):
        super()._tell()
        self.terminations["bo"] = True


class Restless(Plain):
    """It takes a dead step for a move, and fails after paying for it."""

    def _was_dead_step(self, action):
        self._cumulative_rewards = dict.fromkeys(self.agents, 50)
        return action + 1


class Team(Plain):
    def _accumulate_rewards(self):
        self.rewards = dict.fromkeys(self.agents, self._prize * (self.left == 0) * len(self.moves))
        super()._accumulate_rewards()

    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.moves = []

    def step(self, action):
        self.moves.append(action)
        super().step(action)


def showing(observation, space=None, info=None, **members):
    """A game in which every player always observes the same."""

    def tell(self):
        self.legal, self.infos = [1, 1], dict.fromkeys(self.agents, info or {})

    own = {
        "observe": lambda self, agent: observation,
        "observation_space": lambda self, agent: space or spaces.Box(0, 9, (1,)),
        "_tell": tell,
    }
    return type("Showing", (Plain,), own | members)


def dealt(game, **rules):
    batch = load_game(game, rules=rules).batch(1)
    batch.deal(ROW, 0)
    return batch


def first_legal(batch):
    while batch.movers(ROW) != NO_MOVER:
        batch.play(ROW, batch.observe(ROW)[1].argmax(axis=1))
    return batch.returns(ROW)[0].tolist()


@pytest.mark.parametrize(
    "game", [Plain, Stale, Wiped, Farewell, Walkout, Unpaid, PaidAgain, Lingering, Restless]
)
def test_each_reward_is_counted_once(game):
    assert first_legal(dealt(game)) == [109 if game is Farewell else 9, 3]
    check_game(game, deals=2)


@pytest.mark.parametrize("name", [HANABI, RPS, "pettingzoo.classic.leduc_holdem_v4:env"])
def test_pettingzoos_games_pay_what_its_own_loop_collects(name):
    game, totals = load_game(name), set()
    for seed in range(12):
        ours, env, chooser = game.make(), game._make(), random.Random(seed)
        ours.reset(seed << 33)
        env.reset(seed=seed)
        collected = dict.fromkeys(env.possible_agents, 0)
        for agent in env.agent_iter():
            _, reward, terminated, truncated, _ = env.last()
            collected[agent] += reward
            if terminated or truncated:
                env.step(None)
                continue
            assert env.possible_agents[ours.mover] == agent
            assert ours.returns[ours.mover] == collected[agent]
            totals.add(collected[agent])
            env.step(action := chooser.choice(np.flatnonzero(ours.observe()[1]).tolist()))
            ours.play(action)
        assert ours.mover == NO_MOVER and ours.returns == list(collected.values())
        totals.update(ours.returns)
    assert len(totals) > 1


def test_a_game_that_is_cut_off_pays_what_it_owes(monkeypatch):
    monkeypatch.setattr(pettingzoo_play, "MAX_MOVES", 3)
    assert first_legal(dealt(Plain)) == [2, 1]


def test_seeds_fit_a_signed_integer():
    seeds = []
    batch = load_game(showing([0], reset=lambda s, seed: seeds.append(seed) or Plain.reset(s)))
    batch.batch(64).deal(np.arange(64), 0)
    assert 2**30 < max(seeds) < 2**31 and len(set(seeds)) == 64


@pytest.mark.parametrize(
    "game",
    [
        showing({"board": [3], "action_mask": [0, 1]}),
        showing({"board": [3], "action_masks": [False, True]}),
        showing([3], info={"action_masks": np.int8([0, 1])}),
        showing([3], action_masks=lambda self: [0, 1]),
    ],
)
def test_a_mask_is_found_wherever_libraries_keep_it(game):
    (seen,), (mask,) = dealt(game).observe(ROW)
    assert seen[0] == 3 and mask.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("game", "fault"),
    [
        (Stuck, "does not move on from bo, who is out"),
        (functools.partial(Plain, prize=float("nan")), "Plain gave (ann|bo) a reward of nan"),
        (showing([np.nan]), "Showing gave an observation with NaN"),
        (showing([3], info={"legal_moves": [1]}), "has 'legal_moves' but no 'action_mask'"),
        (showing([3], info={"action_mask": [1]}), "0 or 1 for each of 2 actions"),
        (showing([3], info={"action_mask": [0, -np.inf]}), "0 or 1 for each of 2 actions"),
        (showing({"hand": [3], "table": [4]}), "observes a dict of .'hand', 'table'."),
        (showing(-1, spaces.Discrete(4)), "observes -1, which is not in Discrete"),
        (
            showing((0, [0, 2]), spaces.Tuple([spaces.Discrete(1), spaces.MultiDiscrete([2, 2])])),
            "not in",
        ),
    ],
)
def test_what_would_be_misread_stops_a_check_and_a_game(game, fault):
    with pytest.raises(InputError, match=fault):
        check_game(game)
    with pytest.raises(InputError, match=fault):
        first_legal(dealt(game))


def test_a_game_of_too_many_actions_is_refused():
    with pytest.raises(InputError, match="1,000,000,000,000 actions"):
        load_game(showing([0], action_space=lambda self, agent: spaces.Discrete(10**12)))


def parallel_rps():
    from pettingzoo.classic import rps_v2

    return parallel_to_aec(rps_v2.parallel_env(max_cycles=1))


@pytest.mark.parametrize(
    "game", ["openspiel:matrix_rps", "openspiel:goofspiel(num_cards=3)", RPS, parallel_rps]
)
def test_the_second_of_two_simultaneous_moves_is_made_blind(game):
    batch, rows = load_game(game).batch(3), np.arange(3)
    batch.deal(rows, 0, [0, 0, 0])
    batch.play(rows, rows)
    assert (batch.movers(rows) == 1).all() and len(set(batch.views(rows))) == 1
    assert all((each == each[0]).all() for each in batch.observe(rows))


@pytest.mark.parametrize(
    ("game", "added"),
    [
        ("openspiel:pig(winscore=5)", True),
        ("openspiel:tic_tac_toe", True),
        ("openspiel:phantom_ttt", True),
        (Heap, True),
        ("openspiel:kuhn_poker(players=3)", False),  # its tensor begins with the seat
        ("openspiel:nim", False),
        (Lopsided, False),
        (CROSSES, False),  # its first plane is the observer's own marks
        ("examples.dice_duel:DiceDuel", False),
    ],
)
def test_the_seat_is_added_where_a_mover_could_not_tell_it(game, added):
    game = load_game(game)
    assert game.seat_added == added
    both = game.batch(1), game.without_seat().batch(1)
    for batch in both:
        batch.deal(ROW, 0)
    for _ in range(2):
        (given, mask), (own, _) = (batch.observe(ROW) for batch in both)
        assert game.observation_space.contains(given[0])
        assert np.array_equal(game.without_seat().checked_observations(given), own)
        seats = given[0, own.shape[1] :]
        assert [each.mean() for each in seats] == [
            seat == both[0].movers(ROW) for seat in range(game.seats if added else 0)
        ]
        for batch in both:
            batch.play(ROW, np.flatnonzero(mask)[-1:])


def test_a_game_without_the_seat_reaches_a_worker_so():
    game = load_game("openspiel:tic_tac_toe")
    assert pickle.loads(pickle.dumps(game.without_seat())).observation_space.shape == (3, 3, 3)
    assert game.fingerprint() != game.without_seat().fingerprint()


@pytest.mark.parametrize(
    ("game", "traits"),
    [
        (CROSSES, ""),
        (Plain, ""),  # the stones and the prize always come to 12
        (Heap, "general_sum has_chance"),
        (Unseeded, "general_sum has_chance ignores_seed"),
        (Team, "cooperative"),
        (functools.partial(Team, prize=0), ""),  # every game may be a draw
        (HANABI, "cooperative has_chance"),
        ("openspiel:tic_tac_toe", ""),
        ("openspiel:kuhn_poker", "has_chance"),
        ("openspiel:tiny_hanabi", "cooperative has_chance"),
        ("openspiel:matrix_pd", "general_sum"),
        ("openspiel:goofspiel(num_cards=3,points_order=descending)", ""),
    ],
)
def test_what_kind_of_game_it_is_is_found(game, traits):
    game = load_game(game)
    found = {name: getattr(game, name) for name in ("cooperative", "general_sum", "has_chance")}
    found["ignores_seed"] = not game.follows_seed
    assert [name for name, holds in found.items() if holds] == traits.split()


def test_a_game_that_never_ends_is_not_sampled_for_ever(monkeypatch):
    monkeypatch.setattr("duwang_env.core.adapted.WORK_FOR_REWARDS", 20)
    monkeypatch.setattr(pettingzoo_play, "MAX_MOVES", 10)
    game = load_game(Endless)
    assert not game.cooperative and len(game._samples) == 2


def test_a_large_game_is_sampled_less():
    class Large(Heap):
        def observation_space(self, agent):
            return spaces.Box(0, 1, (1000, 1000))

        def observe(self, agent):
            return np.zeros((1000, 1000), np.float32)

    small, large = load_game(Heap), load_game(Large, rules={"mask": None})
    assert small.general_sum and large.general_sum
    assert len(large._samples) <= 3 < len(small._samples)


def test_a_game_that_only_seemed_cooperative_is_not_scored_as_one():
    class Betrayal(Team):
        def _accumulate_rewards(self):
            super()._accumulate_rewards()
            self._cumulative_rewards["bo"] += self.moves == [0] * 20

    game = load_game(Betrayal, rules={"stones": 20})
    assert game.cooperative
    (batch := game.batch(1)).deal(ROW, 0)
    with pytest.raises(InputError, match="taken to be cooperative"):
        first_legal(batch)


def test_a_forfeit_pays_only_what_the_game_can():
    class Costly(Plain):
        """Both pay 10 to play, and the last stone wins 1 from the other."""

        def _accumulate_rewards(self):
            self._clear_rewards()
            if self.left == 0:
                self.rewards = dict.fromkeys(self.agents, -11) | {self.agent_selection: -9}
            super()._accumulate_rewards()

    batch = dealt(Costly)
    batch.play(ROW, np.array([FORFEIT]))
    assert first_legal(batch) == [-11, -9]


def test_a_forfeit_escapes_no_loss_that_random_play_never_finds():
    class Trap(Plain):
        """Ann loses 1,000 in the end, if the first 20 moves each took one stone."""

        def reset(self, seed=None, options=None):
            super().reset(seed)
            self.moves = []

        def step(self, action):
            self.moves.append(action)
            super().step(action)

        def _accumulate_rewards(self):
            self.rewards["ann"] -= 1000 * (self.left == 0 and self.moves[:20] == [0] * 20)
            super()._accumulate_rewards()

    rows, game = np.arange(2), load_game(Trap, rules={"stones": 23})
    assert game.reward_range[0] == -1
    (batch := game.batch(2)).deal(rows, 0)
    for _ in range(20):
        batch.play(rows, np.array([0, 0]))
    batch.play(rows, np.array([FORFEIT, 0]))
    play_at_random(batch, rows, np.random.default_rng(0))
    assert (batch.returns(rows)[:, 0] < -980).all()


@pytest.mark.parametrize("game", ["openspiel:tiny_hanabi", Team])
def test_a_forfeit_earns_a_partner_nothing(game):
    batch = dealt(game)
    batch.play(ROW, np.array([FORFEIT]))
    assert first_legal(batch) == [batch.game.stakes[0]] * 2


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("dark_hex", {"board_size": 2, "num_rows": 3}),
        ("hex", {"board_size": 3, "num_cols": 11}),
        ("go", {"board_size": 5, "komi": 6}),
    ],
)
def test_openspiel_gets_its_parameters_as_given(name, rules):
    game = load_game(f"openspiel:{name}", rules=rules)
    theirs = pyspiel.load_game(name, {n: float(v) if n == "komi" else v for n, v in rules.items()})
    for ours in (game, game.restored(game.setup()), load_game(theirs)):
        assert ours.loaded.get_parameters() == theirs.get_parameters()


def test_a_default_that_is_spelled_out_is_the_same_game():
    assert load_game("openspiel:kuhn_poker(players=2)") == load_game("openspiel:kuhn_poker")
    assert load_game("openspiel:kuhn_poker").all_rules() == {"players": 2}
    assert (
        load_game(Heap, rules={"prize": 1}).all_rules().items() > {"prize": 1, "stones": 7}.items()
    )


def test_an_openspiel_game_with_no_move_to_make_is_named():
    game = load_game("openspiel:dark_hex(num_rows=2,num_cols=1)")
    with pytest.raises(InputError, match="allows no action"):
        check_game(game)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_new_process_under_a_memory_cap_finds_python_games_and_refuses_a_huge_one():
    program = (
        "import resource; from duwang_env import load_game\n"
        "print(load_game('openspiel:python_kuhn_poker').seats)\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 2**26,) * 2)\n"
        "load_game('openspiel:hex(board_size=3000)')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "2\n" and "may have from 1 to" in done.stderr.splitlines()[-1]


def test_a_game_that_is_given_rules_is_made_once():
    made = []

    def make(**rules):
        made.append(rules)
        return Heap(**rules)

    assert load_game(make, rules={"stones": 9}).changes() == {"stones": 9}
    assert made == [{"stones": 9}]
