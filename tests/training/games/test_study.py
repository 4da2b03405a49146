import dataclasses
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.duwang.restrictions import RESTRICTIONS, Restriction
from duwang_env import load_game
from duwang_env.duwang.engine.cards import DECK
from duwang_env.duwang.engine.state import Decision
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from duwang_training import Estimate
from duwang_training.arena.schedule import Schedule
from duwang_training.games.duwang.lab.figures import play_figures
from duwang_training.games.duwang.lab.tally import MECHANICS, PlayTally
from duwang_training.lab import matches
from duwang_training.lab.counts import Counts
from duwang_training.lab.study import report_on
from hands import position
from helpers import as_batch, scores


def measured_under(rules, study, games, folder):
    checkpoint = Path(shutil.copy(study.training.checkpoint, folder))
    trained = dataclasses.replace(study.training, rules=rules, checkpoint=checkpoint)
    return report_on(trained, games, "en", workers=1, progress=False)


def restricted_play(restriction, rules, tally):
    """Random games in which both seats are kept from a mechanic."""
    game, lineups = load_game(rules=rules), ((0, 0),)
    kept = matches.Restriction(restriction, np.array(lineups))
    Schedule(game, 0, lineups, wrap=kept.on).play_block([load("random")], range(100), tally)
    return kept


def damage_per_game(counts, rules):
    figures = play_figures(counts, rules).items()
    return sum(f.estimate.value for name, f in figures if re.fullmatch(r"damage\..*game", name))


def counted_by_hand(game):
    """The watcher of one finished game, from its readable events."""
    counts, chain, hp, worst = Counter(), 0, [20, 20], [0, 0]
    for kind, player, card, amount in [*game.events("referee"), ("turn", 0, None, 0)]:
        counts[kind if kind != "block" else "blocked"] += 1
        if kind in ("hit", "rage_hit", "finisher"):
            counts["damage"] += min(amount, hp[1 - player])
            chain += kind != "finisher"
        elif kind == "hp":
            counts["rage offered"] += 0 < amount <= 5 < hp[player]
            hp[player] = amount
            worst[player] = max(worst[player], hp[1 - player] - amount if amount else 0)
        elif kind == "turn":
            counts[f"chain of {min(chain, 7)}"] += 1
            chain = 0
        counts["healed"] += amount * (kind == "heal")
        counts["stance used"] += card == "stance"
        counts["mulligan used"] += card == "mulligan"
        counts[f"{kind} used"] += card != "pass" and kind in ("heavy", "break", "clash", "defend")
        counts["combo used"] += kind == "chain" and card[1:] in ("A", "2")
    counts["behind 5"] = sum(gap >= 5 for gap in worst)
    counts["behind 5 won"] = int(worst[game.outcome.winner] >= 5)
    return counts


@pytest.mark.parametrize("seed", range(12))
def test_the_watcher_agrees_with_a_count_from_the_games_events(seed):
    class Noting(PlayTally):
        def moved(self, tables, rows, before, actions):
            super().moved(tables, rows, before, actions)
            for row, action in zip(rows, actions, strict=True):
                counts["asked " + games[row].decision] += 1
                games[row].play(action)

    rules = Rules(finisher_min_hits=1)
    watcher, games, counts = Noting(2), [Game(rules, seed=seed) for _ in range(2)], Counter()
    scores([load("heuristic" if seed % 2 else "random"), load("random")], rules, seed, 1, watcher)
    for game in games:
        counts.update(counted_by_hand(game))
    same = ["healed", "rage offered", "behind 5", "behind 5 won"]
    same += [f"chain of {length}" for length in range(1, 8)]
    same += [f"{name} used" for name in ("heavy", "break", "clash", "stance", "mulligan", "combo")]
    expected = {name: counts[name] for name in same} | {
        "turns": counts["turn"] - 2,
        "block used": counts["defend used"],
        "block offered": counts["asked defend"],
        "heavy offered": counts["asked heavy"],
        "finisher used": counts["finisher"],
    }
    assert {name: watcher.counts[name].sum() for name in expected} == expected
    assert 2 * damage_per_game(Counts([watcher.counts]), rules) == counts["damage"]
    for name in (*MECHANICS, "rage"):
        assert (watcher.counts[f"{name} used"] <= watcher.counts[f"{name} offered"]).all()


@pytest.mark.parametrize(
    ("name", "counted"), [("links", "link used"), ("finishers", "finisher"), ("potions", "heal")]
)
def test_a_restriction_stops_its_mechanic_and_no_other(name, counted):
    kept = restricted_play(RESTRICTIONS[name], Rules(finisher_min_hits=1), tally := PlayTally(100))
    unseen = {key for key in ("link used", "finisher", "heal") if not tally.counts[key].any()}
    assert unseen == {counted} and kept.narrowed > 0 and kept.lifted == 0


def test_a_restriction_that_would_leave_nothing_is_lifted_and_counted():
    no_cards = Restriction(Decision.MAIN, DECK, "no cards")
    left = no_cards.narrow(*as_batch(position("S4 SK", "")))
    assert [ACTION_NAMES[each] for each in np.flatnonzero(left.masks)] == ["S4"]
    assert left.lifted.all() and not left.applied.any()
    assert restricted_play(no_cards, Rules(max_turns=10), None).lifted > 0


def test_a_mechanic_that_cannot_occur_is_worth_nothing_and_still_reports(small_study, tmp_path):
    result = measured_under(
        Rules(finisher_min_hits=99, rage_threshold=0), small_study, 200, tmp_path
    )
    (when,) = {name.split(".")[2] for name in result.figures if name.startswith("cost.")}
    cost = result.figures[f"cost.finishers.{when}"]
    assert result.bar_counts[f"finishers.{when}.narrowed"] == 0 and cost.low < 0 < cost.high
    assert result.figures["mechanics.rage.used_when_available"] is None
    assert result.figures["mechanics.finisher.used_per_game"].high > 0


def test_games_in_which_nothing_happens_still_give_a_report(small_study, tmp_path):
    rules = Rules(max_turns=1, strike_damage=0, heavy_bonus=0, finisher_damage=0, potion_heal=0)
    result = measured_under(rules, small_study, 4, tmp_path)
    assert "Too few games to tell much." in [each.claim for each in result.findings[:2]]
    assert "measurable" not in str(result) and result.figures["turns"].low >= 0
    assert "Many games reach the turn limit" in result.report.read_text()
    assert result.to_dict()["figures"]["damage_healed"] is None


def test_the_page_is_self_contained_and_shows_the_figures_in_the_json(small_study):
    html = small_study.report.read_text()
    stored = json.loads(small_study.report.with_suffix(".json").read_text())
    assert (stored["format"], stored["rules"]["start_hp"]) == ("duwang-study/2", 20)
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) <= {"data"} and "<script" not in html
    assert stored["adapted"] and {"strength.random", "cost.links.after"} <= stored["figures"].keys()
    for name in ("first_player_win_rate", "mechanics.finisher.games_with_use"):
        assert Estimate(**stored["figures"][name]).percent().split(" ", 1)[1] in html


def test_damage_is_the_hp_that_was_lost():
    rules = Rules(
        start_hp=7, finisher_damage=50, finisher_min_hits=1, heavy_bonus=3, potions_per_turn=0
    )
    scores([load("heuristic"), load("heuristic")], rules, 0, 100, tally := PlayTally(200))
    counts = Counts([tally.counts])
    assert 7 <= damage_per_game(counts, rules) <= 13
    assert 0 < counts["lost to finishers"].sum() <= 6 * counts["finisher"].sum()
