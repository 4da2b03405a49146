"""Exams in Duwang, by its standard set and by playouts."""

import json
import re

import numpy as np
import pytest

import duwang_agents
from duwang_agents.duwang.levels import BEGINNER_SHARES
from duwang_env import InputError, load_game
from duwang_training import exam
from duwang_training.exams.drawing import by_stake
from duwang_training.exams.playouts import best_value
from duwang_training.exams.positions import Position, read_set
from duwang_training.games.duwang.exam import SYLLABUS
from duwang_training.games.duwang.ladder import RUNGS
from helpers import FIXTURES, FirstLegal, duwang

STORED = FIXTURES / "position-set-1.json"
QUICK = {"positions": 12, "playouts": 4, "workers": 1}


def test_the_standard_set_never_changes():
    paper, _ = read_set(SYLLABUS.standard, load_game(), own_rules=False)
    assert (paper.method.name, paper.digest()) == ("duwang-standard/1", "b6181b38429821e8")


def test_the_standard_set_orders_the_levels_and_rungs_and_tells_adept_from_champion():
    adept = exam("adept")
    assert adept.positions == 1000 and adept.peers["champion"].gap.low > 0
    assert (np.diff([adept.peers[name].loss.value for name in BEGINNER_SHARES]) < 0).all()
    assert (np.diff([adept.peers[name].loss.value for name in RUNGS]) < 0).all()
    assert adept.peers["random"].gap.high < 0 < adept.peers["level9"].gap.low
    parts = sum(each.share * each.loss.value for each in adept.kinds.values())
    assert parts == pytest.approx(adept.loss.value)


def test_an_outside_agent_is_asked_once_a_position_and_marked_as_ours_is():
    heuristic, asked = duwang_agents.load("heuristic"), []

    class Outsider:
        def act(self, observations, action_masks, game_ids, events):
            asked.extend(zip(game_ids.tolist(), observations[:, :52], events, strict=True))
            return heuristic.act(observations, action_masks)

    result = exam(Outsider(), positions=60)
    assert result.loss == result.peers["heuristic"].loss and result.conduct.moves == 60
    assert len({game for game, *_ in asked}) == len(asked) == 60
    for *_, events in asked:
        draws = [[e.card for e in events if e.kind == "draw" and e.player == s] for s in (0, 1)]
        assert events[0].kind == "draw"  # from the deal
        assert sorted({card == "?" for card in each} for each in draws) in (
            [{True}, {False}],
            [{False}, {True}],
        )


def test_a_text_agent_gets_a_call_a_position_and_is_told_of_them_first(capsys):
    result = exam("text:text_models:first", positions=20)
    assert result.conduct.usage.calls == 20 and result.conduct.usage.random_moves == 0
    assert "will get 20 calls" in capsys.readouterr().err
    assert result.conduct.usage.summary(result.agent) in str(result)


def test_a_text_agents_random_moves_come_with_its_loss():
    result = exam("text:text_models:silent", position_set=STORED)
    (caution,) = (each for each in result.findings if each.key == "exam.random_moves")
    assert caution.claim.startswith(f"{result.positions} of the moves were made at random")


def test_a_rare_kinds_interval_stays_within_the_range_of_rewards():
    kinds = exam("random", positions=10).kinds.values()
    assert max(each.loss.high for each in kinds) == 1


def test_no_legal_move_is_marked_as_the_worst():
    class Silent:
        def act(self, observations, action_masks):
            raise RuntimeError("no idea")

    result, stored = (
        exam(Silent(), position_set=STORED),
        json.loads(STORED.read_text())["positions"],
    )
    worst = [each["best"] - min(each["values"]) for each in stored]
    assert result.loss.value == pytest.approx(
        np.average(worst, weights=[p["weight"] for p in stored])
    )
    assert result.conduct.forfeits == len(stored) and "no idea" in str(result)


def test_the_command_gives_json_and_words_the_mistakes_in_chinese(tmp_path):
    code, out, _ = duwang("exam", "random", "--position-set", STORED, "--lang", "zh", "--json")
    result, sample = json.loads(out), json.loads((FIXTURES / "results/exam-1.json").read_text())
    assert code == 0 and result.keys() >= sample.keys() and result["format"] == sample["format"]
    assert result["loss"]["value"] == pytest.approx(sample["loss"]["value"])
    assert result["loss"]["low"] < result["loss"]["value"] < result["loss"]["high"]
    worst = result["mistakes"][0]
    assert worst["values"][worst["better"]] > worst["values"][worst["played"]]
    assert "最严重的失误" in result["summary"] and "手牌" in "".join(worst["situation"])


def test_a_fresh_set_follows_its_seed_and_rules_and_can_be_asked_again(tmp_path):
    rules = {"start_hp": 12}
    made = exam(FirstLegal(), seed=5, rules=rules, out=tmp_path, **QUICK)
    again = exam(FirstLegal(), position_set=tmp_path / "positions.json")
    assert (again.loss, again.digest, again.rules.start_hp) == (made.loss, made.digest, 12)
    assert json.loads((tmp_path / "exam.json").read_text()) == made.to_dict()
    assert exam(FirstLegal(), seed=6, rules=rules, **QUICK).digest != made.digest
    with pytest.raises(InputError, match="not empty"):
        exam(FirstLegal(), position_set=STORED, out=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["search@8", "master+search@8", "level10"])
def test_a_search_takes_the_exam(agent):
    result = exam(agent, positions=100)
    assert not result.conduct.forfeits and result.peers["random"].gap.high < 0


@pytest.mark.slow
def test_workers_make_the_same_set(monkeypatch, tmp_path):
    options = QUICK | {"positions": 40, "playouts": 256, "seed": 1}
    alone = exam("random", **options)
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path))
    assert exam("random", **options | {"workers": 2}).digest == alone.digest


@pytest.mark.slow
def test_kingdom_war_is_examined_by_its_master():
    result = exam("random", game="kingdom-war", rules={"seats": 3}, positions=10, playouts=2)
    assert (result.method.examiner, result.method.horizon) == ("master", None)
    assert result.positions == 10 and result.peers["random"].gap.value == 0


def test_picking_the_best_of_equal_moves_gains_nothing():
    results = np.random.default_rng(0).normal(0.5, 0.1, (2000, 5, 16))
    assert results.mean(axis=2).max(axis=1).mean() > 0.525
    assert np.mean([best_value(each, 0) for each in results]) == pytest.approx(0.5, abs=0.002)
    results[:, 3] += 0.3
    assert np.mean([best_value(each, 0) for each in results]) == pytest.approx(0.8, abs=0.003)


def test_the_weights_undo_the_preference_for_high_stakes():
    random = np.random.default_rng(0)
    stakes, every = random.exponential(1, 8000) ** 2, [Position(n, []) for n in range(8000)]
    drawn = by_stake(every, stakes, 1000, random)
    chosen, weights = stakes[[each.deal for each in drawn]], [each.weight for each in drawn]
    assert len(drawn) == 1000 and chosen.mean() > 2 * stakes.mean()
    assert np.average(chosen, weights=weights) == pytest.approx(stakes.mean(), rel=0.08)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.update(format="duwang-position-set/2"), "a newer release"),
        (lambda data: data.update(seed=data["seed"] + 1), "has been changed"),
        (lambda data: data.update(environment="race_v0"), "made for race_v0"),
        (lambda data: data.update(positions=[]), "length >= 1"),
        (lambda data: data["positions"][0]["moves"].append(10**6), "has been changed"),
        (lambda data: data["positions"][0]["values"].pop(), "has been changed"),
        (lambda data: data["positions"][0].update(weight=0), "weight"),
        (lambda data: data["positions"][0].update(best=float("nan")), "best"),
    ],
)
def test_a_damaged_set_is_refused(change, cause, tmp_path):
    change(data := json.loads(STORED.read_text()))
    (tmp_path / "set.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=cause):
        exam("random", position_set=tmp_path / "set.json")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--positions 3", "positions must be"),
        ("--seed -1", "seed must be"),
        ("--playouts 1", "playouts must be"),
        ("--exact", "too large to solve"),
        ("--exact --playouts 8", "do not go with exact"),
        ("--examiner search", "too slow to be the examiner"),
        ("--lang fr", "lang"),
        ("--position-set STORED --seed 1", "seed is for a fresh set"),
        ("--position-set STORED --positions 500", "from this set"),
        ("--position-set STORED --set start_hp=3", "other rules"),
        ("--game kingdom-war", "hours or more of one core; give positions and playouts"),
        ("--game toy_games:Heap", "cannot redraw"),
        ("--game search_games:Relay", "no best player"),
    ],
)
def test_bad_requests_write_nothing(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [STORED if each == "STORED" else each for each in options.split()]
    code, _, error = duwang("exam", "random", "--out", "run", "--workers", 1, *words)
    assert code == 2 and re.search(cause, error) and not list(tmp_path.iterdir())
