"""The lab at a small budget, mostly on short games, against answers that are known."""

import csv
import json
import re
from collections import Counter

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.duwang.network.features import under_restrictions
from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_agents.players import players_of
from duwang_env import load_game
from duwang_env.duwang.engine.cards import PASS, STRIKE_CARDS
from duwang_env.duwang.game_batch import observe
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from duwang_training import balance
from duwang_training.games.duwang.lab import DuwangLab, positions, retraining, samples, skill
from duwang_training.games.duwang.lab.choices import choice_figures
from duwang_training.games.duwang.lab.tally import MECHANICS, PlayTally
from duwang_training.lab.counts import Counts
from duwang_training.lab.game import lab_of
from duwang_training.lab.networks import Retraining
from hands import position
from helpers import as_batch, duwang, scores, self_play, shipped

SMALL = {"start": "adept", "workers": 1, "seeds": 3, "steps": 0, "games": 100}


def under(**rules):
    return load_game(rules=rules)


ADEPT = shipped("adept")


def claims(result):
    return [finding.claim for finding in result.findings]


def with_planted_imbalances(out):
    easy = {"start_hp": 10, "finisher_min_hits": 1, "max_turns": 16}
    rules = Rules(finisher_damage=10, potion_heal=6, **easy)
    control = Rules(finisher_damage=1, potion_heal=1, **easy)
    return balance(out, rules=rules, control=control, **SMALL | {"seeds": 5, "games": 80})


def test_planted_imbalances_are_found(tmp_path, monkeypatch):
    # Only what this does not look at is left out: the minor restrictions and the cards.
    main = {name: RESTRICTIONS[name] for name in DuwangLab.main_mechanics}
    monkeypatch.setattr(DuwangLab, "mechanics", main)
    monkeypatch.setattr(DuwangLab, "measurements", lambda self, arm: [])
    # Players who lose to `heuristic` would get intervals too wide to show anything.
    monkeypatch.setattr(type(players_of(under())), "baseline", "random")
    planted = with_planted_imbalances(tmp_path)
    for figure in ("Share of damage from finishers", "Share of damage healed"):
        assert re.search(rf"{figure}(: up| \() ?from", str(planted))
    for figure in ("damage.finishers.share", "damage_healed"):
        assert planted.control.differences[figure].low > 0
    for restriction in ("potions", "finishers"):
        assert planted.control.differences[f"cost.{restriction}.after"].value > 0.05


@pytest.mark.slow
def test_the_report_holds_the_same_figures_in_each_form(tmp_path):
    planted = with_planted_imbalances(tmp_path)
    html, stored = planted.report.read_text(), planted.report.with_suffix(".json").read_text()
    assert json.loads(stored) == planted.to_dict()
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"} and "<script" not in html
    assert "Part of links." in html and "K as a heavy" not in html
    with open(planted.report.with_suffix(".csv"), encoding="utf-8", newline="") as file:
        rows = {row["figure"]: row for row in csv.DictReader(file) if row["arm"] == "studied"}
    assert rows.keys() == planted.figures.keys()
    assert float(rows["turns"]["high"]) == planted.figures["turns"].high
    for name, figure in planted.figures.items():
        assert figure is None or figure.low <= figure.value <= figure.high, name


@pytest.mark.slow
def test_the_rules_do_not_differ_from_themselves_and_the_impossible_is_worthless(tmp_path):
    rules = Rules(start_hp=4, finisher_min_hits=99)
    options = SMALL | {"seeds": 5, "mechanics": ["finishers"], "games": 200}
    result = balance(tmp_path, rules=rules, control=rules, **options)
    assert result.figures["turns"] != result.control.figures["turns"]  # the seeds are independent
    assert not {"change.clear", "change.further"} & {each.key for each in result.findings}
    assert not result.bar_counts["finishers.after.narrowed"]


@pytest.mark.slow
def test_an_agent_that_has_given_up_finishers_takes_them_up_again():
    rules = under(start_hp=10, finisher_damage=10, finisher_min_hits=1)
    bias = ADEPT["weights"]["other_logits.bias"].copy()
    bias[MOVE_OF[ACTION_NAMES.index("SK")] - STRIKE_CARDS] -= 30
    stubborn = ADEPT | {"weights": ADEPT["weights"] | {"other_logits.bias": bias}}
    before, after = (
        self_play(network, rules, 0, 200).figures["mechanics.finisher.used_when_available"].estimate
        for network in (stubborn, retraining.retrain(rules, Retraining(stubborn, 0, 200_000)))
    )
    assert before.value == 0 and after.low > 0.2  # well above the 5% that it is handed


def test_short_games_are_explored_more_and_long_ones_no_less():
    tiny, short, long = (
        retraining.exploring(ADEPT, under(start_hp=hp), 0).entropy_start for hp in (1, 8, 40)
    )
    assert tiny > short > long == retraining.UNFAMILIAR.entropy_start


def test_reopening_reaches_a_move_that_lies_behind_another():
    rules = under(start_hp=10, finisher_min_hits=1)
    bias = ADEPT["weights"]["other_logits.bias"].copy()
    for card in ("SK", "SA"):
        bias[MOVE_OF[ACTION_NAMES.index(card)] - STRIKE_CARDS] -= 30
    stubborn = ADEPT | {"weights": ADEPT["weights"] | {"other_logits.bias": bias}}
    network = retraining.reopened(stubborn, rules, 0)
    states = samples.played(network, rules, 1, 1000).states
    for name in ("combo", "potion", "finisher", "stance"):
        decision, actions = MECHANICS[name]
        rows = np.flatnonzero((states["decision"] == decision) & (states["legal"] & actions != 0))
        odds = samples.agent_of(network, rules).probabilities(*observe(states, rules.rules, rows))
        chosen = actions >> np.arange(len(ACTION_NAMES)) & 1
        assert 0.035 < (odds @ chosen).mean() < 0.6, name  # 5%, less the luck of two samples


def test_a_tiny_study_claims_nothing_impossible(tmp_path):
    result = balance(tmp_path, start="novice", seeds=2, steps=0, games=8, workers=1)
    costs = [each for name, each in result.figures.items() if name.startswith("cost.")]
    assert all(-0.5 <= each.low <= each.high <= 0.5 for each in costs)
    assert claims(result)[:4] == [
        "These rules were new to the agents, and they have not learned them.",
        "Too few seeds to tell.",
        "Too few games to tell much.",
        "The agents were not retrained.",
    ]
    for text in (str(result), result.report.read_text(encoding="utf-8")):
        assert not re.search(
            "(?i)no measurable|has a measurable|have retrained|train on|after retr", text
        )
    assert str(result).isascii() and result.figures["turns"].low >= 0
    assert {each.figure for each in lab_of(under()).metrics().values()} <= result.figures.keys()
    with open(result.report.with_suffix(".csv"), encoding="utf-8", newline="") as file:
        units = {row["figure"]: row["unit"] for row in csv.DictReader(file)}
    assert all(units[each.figure] == each.unit.name for each in lab_of(under()).metrics().values())


def test_both_sides_learn_under_a_restriction_and_a_seed_repeats_it():
    request = Retraining(ADEPT, 0, 1, {"links": None})
    first, again = (retraining.retrain(under(start_hp=4), request) for _ in range(2))
    np.testing.assert_equal(first, again)
    sides = [(None, None), ("links", None), (None, "links"), ("potions", "potions")]
    biases = [under_restrictions(first["weights"], *each)["context.bias"] for each in sides]
    assert len({each.tobytes() for each in biases[:3]}) == 3
    np.testing.assert_allclose(biases[3], biases[0], atol=1e-6)  # which it never met


@pytest.mark.parametrize(
    ("restriction", "hands", "moves", "removed"),
    [
        ("links", ("S5 H5 H6 H4 DA", ""), "S5", "H4 H5 H6"),
        ("same_rank_links", ("S5 H5 H6 H4 DA", ""), "S5", "H5"),
        ("ascending_runs", ("S5 H5 H6 H4 DA", ""), "S5", "H6"),
        ("descending_runs", ("S5 H5 H6 H4 DA", ""), "S5", "H4"),
        ("combos", ("S5 H5 H6 H4 DA", ""), "S5", "DA"),
        ("heavies", ("S5 SJ HQ", ""), "S5", "SJ HQ"),
        ("breaks", ("S5 SJ", "S10"), "S5 SJ", "S10"),
        ("defence", ("S5", "S6 H3"), "S5", "H3 S6"),
        ("clashes", ("S5", "H5 H3"), "S5 H5", "H3"),
        ("stance", ("S5 SJ", ""), "", "stance"),
        ("mulligan", ("SJ", ""), "", "mulligan"),
        ("mulligan", ("SK", ""), "", ""),
    ],
)
def test_each_restriction_removes_just_its_own_moves(restriction, hands, moves, removed):
    game = position(*hands)
    for move in moves.split():
        game.play(move)
    seen, mask = as_batch(game)
    left = RESTRICTIONS[restriction].narrow(seen, mask).masks
    assert [ACTION_NAMES[each] for each in np.flatnonzero(mask[0] & ~left[0])] == removed.split()


def test_choices_agree_with_a_count_from_the_games_events():
    class Noting(PlayTally):
        def moved(self, tables, rows, before, actions):
            super().moved(tables, rows, before, actions)
            for row, action in zip(rows, actions, strict=True):
                passes["nothing"] += games[row].decision == "defend" and action == PASS
                games[row].play(action)

    for seed in range(6):
        choices, games, passes = Noting(2), [Game(seed=seed) for _ in range(2)], Counter()
        scores([load("adept"), load("adept")], Rules(), seed, 1, choices)
        counts, choices = Counter(), Counts([choices.counts])
        for game in games:
            hp, leader, damage = [20, 20], 0, 0
            for kind, player, card, amount in game.events("referee"):
                if kind == "hp":
                    damage += max(hp[player] - amount, 0)
                    hp[player] = amount
                    counts["lead changes"] += leader * (hp[0] - hp[1]) < 0
                    leader = hp[0] - hp[1] or leader
                damage *= kind != "turn"
                counts["drawn"] += kind == "draw"
                counts["drawn and won"] += kind == "draw" and player == game.outcome.winner
                counts["J/Q potion"] += kind == "potion"
                counts["J/Q damage"] += kind == "heavy" and card != "pass"
                counts["opened"] += kind == "defend"
            counts["last attack"] += damage
        found = {name: choices[name].sum() for name in ("lead changes", "last attack")}
        found |= {name: choices[name].sum() for name in counts.keys() - found}
        assert found == dict(counts) and choices["defended"][:, 0].sum() == passes["nothing"]
        mix = choice_figures(choices, Rules())
        assert sum(
            each.estimate.value for name, each in mix.items() if "opens_with" in name
        ) == pytest.approx(1)


def test_a_card_is_worth_more_when_its_rule_is_made_strong():
    def worth(bonus):
        rules = under(heavy_bonus=bonus, potions_per_turn=0, max_turns=8)
        return positions.card_worths(ADEPT, rules, 0, 2400).figures["card_worth.early.J/Q"].estimate

    useless, lethal = worth(0), worth(20)
    assert useless.high < lethal.low


def test_no_decision_matters_when_nobody_can_win():
    rules = under(max_turns=1, strike_damage=0, heavy_bonus=0, finisher_damage=0)
    flat = {"weights": {name: 0 * each for name, each in ADEPT["weights"].items()}, "critic": {}}
    dull = positions.stakes(flat, rules, 0, 100).figures
    real = positions.stakes(ADEPT, under(), 0, 200).figures
    assert (
        dull["decisions_that_matter"].estimate.value
        == 0
        < dull["decisions_with_a_choice"].estimate.value
    )
    assert (
        0.1
        < real["decisions_that_matter"].estimate.value
        < real["decisions_with_a_choice"].estimate.value
    )


def test_the_ladder_is_shorter_in_a_game_of_more_luck():
    lucky, usual = (
        skill.ladder(ADEPT, under(start_hp=hp), 0, 100).figures["rating_span"].estimate
        for hp in (1, 20)
    )
    assert lucky.high < usual.low


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("balance --set potion_hael=1", "'potion_heal'"),
        ("balance --preset slow", "preset must be"),
        ("balance --mechanic potion", "'potions'"),
        ("balance --seeds 1", "seeds must be"),
        ("balance --games 7", "games must be even"),
        ("balance --start heuristic", "not a network"),
        ("balance --control absent.toml", "absent.toml"),
        ("balance --out /dev/null/run", "cannot use"),
        ("sweep potion_heal=1,many", "potion_heal=many"),
        ("sweep potion_heal=", "no values"),
        ("sweep potion_heal=1 potion_heal=2", "twice"),
        ("sweep trim_to=4,6", "refill_to (5) must not exceed trim_to (4)"),
        ("sweep absent.toml", "absent.toml"),
        ("tune absent.toml", "absent.toml"),
        ("balance --set kings=2", "the known ones are"),
        ("balance --workers 0", "workers must be"),
        ("balance --games 1000002", "to 1000000"),
        ("balance --game kingdom-war --seeds 4", "seeds does not go with"),
        ("balance --game openspiel:kuhn_poker --mechanic bet=2", "moves go from 0 to 1"),
        ("balance --mechanic heal=2,5", "only of its own mechanics"),
        ("balance --agent random", "agent does not go with"),
        ("balance --lang fr", "lang must be"),
        ("study --lang fr", "lang must be"),
        ("sweep start_hp=2 --general cao_cao", "general does not go with"),
        ("sweep start_hp=1,2,3,4 potion_heal=1,2,3 --seeds 1000", "at most 10,000"),
    ],
)
def test_bad_requests_are_refused_before_any_work(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DUWANG_CACHE", "cache")
    code, _, error = duwang(*command.split())
    assert code == 2 and cause in error and not list(tmp_path.iterdir())
