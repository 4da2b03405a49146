import dataclasses
import json
import pickle

import gymnasium
import numpy as np
import pytest
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import DQN, PPO

from duwang_agents import load
from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import Game, Rules
from duwang_env.kingdom_war_v0 import Options
from duwang_training import match, sb3_env, tournament
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.scoring import played_score
from helpers import FIXTURES, FirstLegal, as_batch, play_block

SHORT = Rules(start_hp=3)
GAME = load_game(rules=SHORT)


def expected_scores(deals):
    """FirstLegal's games against itself, lost wherever it moves with the king of spades."""
    faults = set()

    class Noting(FirstLegal):
        def act(self, observations, action_masks, game_ids):
            faults.update(game_ids[observations[:, 48] == 1].tolist())
            return super().act(observations, action_masks)

    scores = play_block([Noting(), FirstLegal()], SHORT, 0, range(deals))
    scores.flat[[game_id // 2 for game_id in faults]] = 0
    assert faults and scores.any()
    return scores, len(faults)


@pytest.mark.parametrize(
    ("name", "timeout", "cause"),
    [
        ("raises", None, "raised ZeroDivisionError: integer division or modulo by zero (faulty.py"),
        ("RaisesInBatches", None, "raised RuntimeError: the king"),
        ("exits", None, "raised SystemExit"),
        ("illegal", None, "when the legal moves were"),
        ("out_of_range", None, "played action -1"),
        ("silent", None, "gave no move"),
        ("Unreadable", None, "gave no move: requires grad"),
        ("raises", 60, "raised ZeroDivisionError"),
        ("hangs", 0.5, "took more than 0.5 s"),
        pytest.param("hangs_hard", 0.5, "took more than 0.5 s", marks=pytest.mark.slow),
        ("crashes", 60, "ended its process"),
    ],
)
def test_a_fault_forfeits_its_own_game_and_no_other(name, timeout, cause):
    deals = 3 if timeout else 30
    scores, forfeits = expected_scores(deals)
    with GuardedAgent(f"faulty:{name}", GAME, timeout) as entrant:
        played = play_block([entrant, FirstLegal()], SHORT, 0, range(deals))
        conduct = entrant.take_faults()
    np.testing.assert_array_equal(played, scores)
    assert conduct.forfeits == forfeits and cause in conduct.first_cause


class Flaky:
    """It fails on a share of its moves, whatever the position, and counts the calls that failed."""

    def __init__(self, share, raises):
        self.share, self.raises, self.failures = share, raises, 0
        self.random = np.random.default_rng(0)

    def act(self, observations, action_masks):
        fails = self.random.random(len(action_masks)) < self.share
        self.failures += fails.any()
        if self.raises and fails.any():
            raise TimeoutError("no reply")
        return np.where(fails, -7, action_masks.argmax(axis=1))


def test_a_passing_fault_costs_as_much_when_it_is_raised():
    def forfeits(agent):
        total = 0
        for seed in range(60):  # small calls, where a second try would nearly always succeed
            with GuardedAgent(agent, GAME) as entrant:
                play_block([entrant, "random"], SHORT, seed, range(3))
                total += entrant.take_faults().forfeits
        return total

    raised, illegal = forfeits(raiser := Flaky(0.06, True)), forfeits(Flaky(0.06, False))
    assert abs(raised - illegal) < 3 * (raised + illegal) ** 0.5 and illegal > 50
    assert raised > 0.9 * raiser.failures  # a failed call and its retry may fail on one game


def test_an_answer_of_the_wrong_shape_is_counted_though_it_fits_a_single_game():
    class OneGame:
        def act(self, observations, action_masks):
            return action_masks[:1].argmax(axis=1)

    conduct = match(OneGame(), "random", games=20, rules=SHORT).conduct[0]
    assert conduct.forfeits == 2 and "must have shape (10,)" in conduct.first_cause  # one a pass


def test_a_match_reports_forfeits_apart_with_the_first_cause():
    result = match("random", "faulty:raises", games=20)
    assert result.conduct[0].forfeits == 0 < result.conduct[1].forfeits
    assert f"faulty:raises forfeited {result.conduct[1].forfeits} games, first because" in str(
        result
    )


def test_a_timeout_changes_nothing_for_agents_that_keep_to_it():
    apart = match("faulty:healthy", load("random"), games=10, rules=SHORT, move_timeout=60)
    assert apart.win_rate == match(FirstLegal(), "random", games=10, rules=SHORT).win_rate
    assert [conduct.forfeits for conduct in apart.conduct] == [0, 0]


def test_an_agent_that_cannot_start_stops_the_match():
    class Broken(FirstLegal):
        def reset(self, rules, seed):
            raise OSError("no weights")

    with pytest.raises(InputError, match="Broken cannot start: it raised OSError: no weights"):
        match(Broken(), "random")


@pytest.mark.parametrize("agent", ["random", "heuristic", "faulty:illegal"])
def test_cutting_luck_leaves_the_games_alone_and_the_estimate_unbiased(agent):
    """Under these rules the frozen values are badly wrong, which must not matter."""
    options = {"rules": Rules(start_hp=2, max_turns=3), "seed": 1}
    cut = match(agent, "novice", games=2000, cut_luck=True, **options)
    assert cut.win_rate == match(agent, "novice", games=2000, **options).win_rate
    truth = match(agent, "novice", games=40_000, **options | {"seed": 2}).win_rate.value
    estimate = cut.luck_free.win_rate
    assert abs(estimate.value - truth) < 0.8 * (estimate.high - estimate.low)  # three sigma
    assert estimate.value != cut.win_rate.value


def test_cutting_luck_narrows_the_interval_between_like_agents():
    result = match("adept", "adept", games=120, cut_luck=True)
    assert result.luck_free.saving > 1.1
    assert result.luck_free.win_rate.low < 0.5 < result.luck_free.win_rate.high


def test_a_match_shared_among_threads_is_the_same_match():
    shared = match("novice", "heuristic", games=1400, rules=SHORT, seed=2)
    sides = [GuardedAgent("novice", GAME), GuardedAgent("heuristic", GAME)]
    assert shared.win_rate == played_score(GAME, sides, 2, 700).win_rate
    assert [each.moves for each in shared.conduct] == [side.faults.moves for side in sides]


def test_a_twin_of_an_imported_object_is_a_copy():
    entrant = GuardedAgent("faulty:shared", GAME)
    assert entrant.copy().agent is not entrant.agent


def test_the_sequential_test_stops_early_only_when_it_is_clear():
    clear = match("random", "heuristic", sprt=True)
    assert (
        clear.sprt.verdict == "worse" and clear.games <= 64 and "heuristic is better" in str(clear)
    )
    level = match("heuristic", "heuristic", sprt=True, margin=0.05)
    assert level.sprt.verdict == "even" and level.games < 1000
    assert match("random", "random", sprt=True, games=40).sprt.verdict == "undecided"


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, DQN, QRDQN])
def test_an_sb3_zip_enters_a_match_and_warns_that_it_runs_code(algorithm, tmp_path, capsys):
    options = {"buffer_size": 1} if algorithm in (DQN, QRDQN) else {}
    model = algorithm("MlpPolicy", sb3_env(1), seed=0, **options)
    model.save(tmp_path / "model.zip")
    assert match(tmp_path / "model.zip", "random", games=4, rules=SHORT).conduct[0].forfeits == 0
    assert "runs any code" in capsys.readouterr().err
    if algorithm is MaskablePPO:
        observation, mask = as_batch(Game(seed=1))
        own = model.policy.get_distribution(model.policy.obs_to_tensor(observation)[0], mask)
        ours = load(tmp_path / "model.zip").probabilities(observation, mask)
        np.testing.assert_allclose(ours, own.distribution.probs.detach(), atol=1e-6)


def test_a_cached_match_says_so_and_gives_no_old_time(tmp_path, monkeypatch):
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path))
    options = {"game": "openspiel:kuhn_poker", "workers": 1}
    games = 2 * load_game(options["game"]).block_deals  # a longer match shares only whole blocks
    fresh, again = (match("random", "random", games=games, **options) for _ in "ab")
    assert again == fresh and (fresh.cached_games, again.cached_games) == (0, games)
    assert "cache" not in str(fresh) and f"{games:,} games came from the cache" in str(again)
    assert again.conduct[0].seconds == 0 and "not timed against not timed" in str(again)
    longer = match("random", "random", games=games + 52, **options).conduct[0]
    assert longer.moves > longer.cached_moves == fresh.conduct[0].moves and longer.seconds


def test_the_games_of_a_zip_are_not_used_again(tmp_path):
    PPO("MlpPolicy", sb3_env(1), seed=0).save(model := tmp_path / "model.zip")
    options = {"games": 4, "rules": SHORT, "workers": 1}
    assert [match(model, "random", **options).cached_games for _ in "ab"] == [0, 0]
    tournament(model, out=tmp_path / "run", **options)
    assert not list(tmp_path.glob("run/blocks/*"))


def test_a_checkpoint_under_other_rules_is_named_in_the_result(tmp_path):
    agent, options = FIXTURES / "checkpoint-1.safetensors", {"games": 4, "workers": 1}
    assert not match(agent, "random", **options).mismatches
    options["rules"] = {"start_hp": 2}
    rated = tournament(agent, out=tmp_path, **options)
    for result in (match(agent, "random", **options), rated):
        (sentence,) = result.to_dict()["mismatches"]
        assert "start_hp" in sentence and sentence in str(result)
    assert "was not made for these rules" in rated.report.read_text()


def test_a_zip_that_is_damaged_or_for_another_game_says_so(tmp_path):
    PPO("MlpPolicy", gymnasium.make("CartPole-v1")).save(tmp_path / "cart.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "cart.zip").read_bytes()[:999])
    for name, cause in [("cart", "another game"), ("cut", "not a zip"), ("absent", "not there")]:
        with pytest.raises(InputError, match=cause):
            load(tmp_path / f"{name}.zip")


def test_a_wrapper_of_a_built_in_agent_is_played_as_itself():
    class Counting:
        def __init__(self):
            self.inner, self.calls = load("random"), 0

        def __getattr__(self, name):
            return getattr(self.inner, name)

        def act(self, observations, action_masks):
            self.calls += 1
            return self.inner.act(observations, action_masks)

    first, again = (match(agent := Counting(), "random", games=1200, rules=SHORT) for _ in "ab")
    assert first == again and agent.calls


def test_a_result_is_a_dataclass_of_plain_data():
    result = match("random", "random", games=4, rules=SHORT)
    assert json.loads(json.dumps(dataclasses.asdict(result)))["rules"]["start_hp"] == 3
    changed = dataclasses.replace(result, rules=Rules(start_hp=4))
    assert changed.to_dict()["rules"]["start_hp"] == 4 and changed.win_rate == result.win_rate
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()
    short = Options(seats=3, max_turns=1)
    war = match("random", "random", games=6, game="kingdom-war", rules=short)
    assert json.loads(json.dumps(dataclasses.asdict(war)))["rules"] == war.to_dict()["rules"]
    assert (war.rules, war.to_dict()["content"]) == (short, None)
