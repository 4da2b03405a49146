"""Training on games that are not ours, against answers that we did not make."""

import json

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import expected_game_score, exploitability

import toy_games
from duwang_agents import checkpoints, load
from duwang_env import InputError, load_game
from duwang_training import exploit, match, train
from helpers import FirstLegal, duwang
from training_games import restored_policy

KUHN, LEDUC, HANABI = "openspiel:kuhn_poker", "openspiel:leduc_poker", "openspiel:tiny_hanabi"
QUICK = {"evaluations": 1, "evaluation_deals": 10}
TINY = QUICK | {"games": 8, "rollout_steps": 8, "minibatch": 32, "width": 8}


def test_self_play_nears_the_equilibrium_of_kuhn_poker(tmp_path):
    agent = load(train(tmp_path, game=KUHN, steps=250_000, settings=QUICK).checkpoint, game=KUHN)
    table = policy.TabularPolicy(game := pyspiel.load_game("kuhn_poker"))
    seen = [state.information_state_tensor() for state in table.states]
    table.action_probability_array[:] = agent.probabilities(seen, table.legal_actions_mask)
    assert exploitability.exploitability(game, table) < 0.05


def test_the_best_response_to_always_folding_wins_the_ante_every_game(tmp_path):
    result = exploit(FirstLegal(), tmp_path, game=KUHN, steps=20_000, games=400, exact=False)
    assert (
        result.mean_reward.value == 1 and result.edge.value == 1 / 4 and result.lower_bound > 0.18
    )


class Raiser:
    def act(self, observations, action_masks):
        return 2 - action_masks[:, ::-1].argmax(axis=1)


def test_in_poker_a_responder_is_measured_by_the_money_that_it_wins(tmp_path):
    """Always raising wins most hands and loses money, so wins would show no weakness."""
    result = exploit(Raiser(), tmp_path, game=LEDUC, steps=40_000, games=2000, settings=QUICK)
    assert result.win_rate.high < 0.5
    assert 0.5 < 26 * result.lower_bound < 2.37  # the range is 26, and 2.37 is the exact figure
    assert f"at least {26 * result.lower_bound:.4f}, or" in str(result)
    last = result.training.curve[-1]
    assert last.score.value == pytest.approx((last.mean_reward.value + 13) / 26)
    assert "Mean reward against Raiser" in str(result.training)


def test_a_cooperative_games_curve_is_the_teams_reward_with_copies_of_itself(tmp_path):
    settings = {"evaluations": 1, "evaluation_deals": 300}
    run = train(tmp_path / "run", game=HANABI, steps=20_000, settings=settings)
    agent, game = load(run.agent), pyspiel.load_game("tiny_hanabi")
    table = policy.TabularPolicy(game)
    seen = [[*s.information_state_tensor(), *np.eye(2)[s.current_player()]] for s in table.states]
    table.action_probability_array[:] = agent.probabilities(seen, table.legal_actions_mask)
    exact = expected_game_score.policy_value(game.new_initial_state(), [table, table])[0]
    last = run.curve[-1]
    assert last.mean_reward.value == pytest.approx(exact, abs=0.5)
    assert exact > 5  # a random team earns 3.7
    assert last.win_rate is None and "Mean reward in a team with itself" in str(run)
    with pytest.raises(InputError, match="cooperative"):
        exploit(run.agent, tmp_path / "response")
    seeds = train(tmp_path / "seeds", opponent=run.agent, seeds=2, steps=1, settings=TINY)
    assert seeds.win_rate is None and f"Mean reward in a team with {run.agent}" in str(seeds)


def test_at_a_table_a_responder_takes_one_seat_and_is_measured_by_its_edge(tmp_path):
    rules = {"players": 3, "prize": 0}
    result = exploit("random", tmp_path, game=toy_games.Heap, rules=rules, steps=12_000, games=300)
    assert result.lower_bound == result.edge.low > 0.04
    stored = json.loads((tmp_path / "exploit.json").read_text())
    assert stored["format"] == "duwang-exploitability/1" and stored["rules"] == rules


def test_every_seat_of_a_table_learns_from_its_own_rewards(tmp_path):
    table = {"game": toy_games.Heap, "rules": {"players": 3, "prize": 0}}
    run = train(tmp_path, steps=25_000, settings=QUICK, **table)
    result = match(f"{run.checkpoint}+greedy", "random", games=300, **table)
    assert all(
        a.value > b.value for a, b in zip(result.by_seat, result.baseline_by_seat, strict=True)
    )
    assert result.mean_reward.low > result.baseline_mean_reward.high


def test_a_run_resumes_with_its_own_rules_and_fits_only_its_own_game(tmp_path):
    train(tmp_path, game=KUHN, rules={"players": 3}, steps=64, settings=TINY)
    resumed = train(tmp_path, steps=128, settings={"width": 8}, resume=True)
    assert (resumed.steps, resumed.rules) == (128, {"players": 3})
    for options, cause in [
        ({"game": "duwang"}, "trained on openspiel:kuhn_poker, not duwang_v0"),
        ({"game": KUHN, "rules": {"players": 4}}, "keeps its rules"),
        ({"game": KUHN, "settings": {"width": 9}}, "keeps its settings"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(tmp_path, resume=True, **options)
    with pytest.raises(InputError, match="this game and its rules need"):
        load(tmp_path, game=load_game(KUHN))


def test_resuming_restores_both_the_averaged_weights_and_the_latest(tmp_path):
    run = train(tmp_path, game=KUHN, steps=512, settings=TINY)
    stored = checkpoints.read(run.checkpoint)
    policy = restored_policy(run)
    np.testing.assert_equal(policy.weights(), stored.weights)
    np.testing.assert_equal(policy.learner_state(), stored.learner)
    assert not np.array_equal(stored.learner["layers.logits.bias"], stored.weights["logits.bias"])


@pytest.mark.parametrize(
    "game",
    [("pettingzoo.classic.tictactoe_v3:env",), ("kingdom-war", "--seats=3", "--set=max_turns=4")],
)
def test_the_commands_train_an_agent_rate_it_and_answer_it(game, tmp_path):
    run, small = tmp_path / "run", [f"--setting={name}={value}" for name, value in TINY.items()]
    for command in (
        ("train", "--steps", 64, "--out", run, *small),
        ("tournament", run, "--games", 12, "--out", tmp_path / "rated"),
        (
            "exploit",
            run,
            "--start",
            run,
            "--steps",
            64,
            "--games",
            6,
            "--out",
            tmp_path / "best",
            *small,
        ),
    ):
        code, out, err = duwang(*command, "--game", *game)
        assert code == 0 and str(tmp_path) in out, err


def spaced(**rules):
    env = toy_games.Heap(**rules)
    env.metadata["name"] = "Heap of stones"
    return env


def test_a_users_game_resumes_only_as_the_game_that_it_began_as(tmp_path):
    def harder(prize=0):
        return spaced(prize=prize + 9)

    train(tmp_path / "run", game=spaced, rules={"prize": 2}, steps=64, settings=TINY)
    assert train(tmp_path / "run", game=spaced, steps=128, resume=True).rules == {"prize": 2}
    with pytest.raises(InputError, match="keeps its game, which is spaced"):
        train(tmp_path / "run", game=harder, resume=True)


def test_changes_to_a_responders_settings_keep_its_other_defaults(tmp_path):
    result = exploit("random", tmp_path, game=KUHN, steps=1, games=4, settings=TINY)
    assert result.training.settings.entropy_end == 0.001
