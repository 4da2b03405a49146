"""The lab under D26 to D30."""

import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from duwang_training import balance, sweep, tune
from duwang_training.games.duwang.lab.choices import choice_figures
from duwang_training.games.duwang.lab.figures import play_figures
from duwang_training.games.duwang.lab.tally import PlayTally
from duwang_training.lab.counts import Counts
from duwang_training.lab.game import lab_of
from duwang_training.lab.goals import read_goals
from hands import position
from helpers import MINIATURE, ROOT, as_batch, duwang, scores

SMALL = {"start": "novice", "workers": 1, "seeds": 2, "steps": 0, "games": 20}
HOUSE = {"finisher_per_hit": 2, "king_as_heavy": True, "king_blocks": True, "fatigue_from": 3}
NO_STRIKES, NO_KINGS = "SA HA SJ HJ SK HK", " ".join(ACTION_NAMES[:48])


def test_the_figures_agree_with_a_count_from_the_games_events():
    class Noting(PlayTally):
        def moved(self, batch, rows, before, actions):
            super().moved(batch, rows, before, actions)
            for row, action in zip(rows, actions, strict=True):
                games[row].play(action)

    rules, seen = Rules(start_hp=12, finisher_min_hits=1, **HOUSE), Counter()
    for seed in range(16):
        watcher, games, counts = Noting(2), [Game(rules, seed=seed) for _ in range(2)], Counter()
        scores([load("random"), load("random")], rules, seed, 1, watcher)
        for game in games:
            events = game.events("referee")
            counts["by fatigue"] += events[-2].kind == "fatigue"
            hp = [rules.start_hp] * 2
            for (last, *_), (kind, player, card, amount) in pairwise([("deal",), *events]):
                if kind == "hp":
                    counts[f"{last} lost"] += hp[player] - amount
                    hp[player] = amount
                counts[kind] += 1
                counts[f"{kind} with K"] += str(card).endswith("K")
                counts["defences"] += kind == "defend" and card != "pass"
        counted = Counts([watcher.counts])
        found = play_figures(counted, rules) | choice_figures(counted, rules)
        value = {name: each.estimate and each.estimate.value for name, each in found.items()}
        assert 2 * value["turns"] == counts["turn"]
        assert 2 * value["wins_by_fatigue"] == counts["by fatigue"]
        for source, kind in {"finishers": "finisher", "fatigue": "fatigue"}.items():
            assert 2 * value[f"damage.{source}.per_game"] == pytest.approx(counts[f"{kind} lost"])
        for use, kind in {"king_as_heavy": "heavy", "king_blocks": "defend"}.items():
            assert 2 * value[f"mechanics.{use}.used_per_game"] == counts[f"{kind} with K"]
        if counts["defences"]:
            assert value["defence_results.blocked"] == counts["block"] / counts["defences"]
        if counts["defend with K"]:
            assert value["choices.defence_meets_the_strike.K"] == 1
        if counts["by fatigue"] == 2:
            assert value["hp_taken_by_the_last_attack"] is None
        seen.update(counts)
    assert all(seen[name] for name in ("finisher", "by fatigue", "heavy with K", "defend with K"))


@pytest.mark.parametrize(
    ("mechanic", "hands", "removed"),
    [
        ("heavies", ("S5 SJ SK", ""), "SJ SK"),
        ("king_as_heavy", ("S5 SJ SK", ""), "SK"),
        ("defence", ("S5", "S6 SK"), "S6 SK"),
        ("king_blocks", ("S5", "S6 SK"), "SK"),
    ],
)
def test_restrictions_cover_the_kings_new_uses(mechanic, hands, removed):
    game = position(*hands, **HOUSE)
    game.play("S5")
    seen, mask = as_batch(game)
    left = RESTRICTIONS[mechanic].narrow(seen, mask).masks
    assert [ACTION_NAMES[each] for each in np.flatnonzero(mask[0] & ~left[0])] == removed.split()


def test_a_report_on_a_small_deck_with_every_house_rule(tmp_path):
    rules = MINIATURE.changes() | HOUSE
    result = balance(tmp_path, rules=rules, control=MINIATURE, exact=False, **SMALL)
    added = {"damage.fatigue.share", "wins_by_fatigue", "choices.defends_with.K"}
    added |= {"cost.king_blocks.before", "mechanics.king_as_heavy.used_per_game"}
    assert added <= result.figures.keys() - result.control.figures.keys()
    assert result.figures["card_worth.early.10"] is None  # it is not in the deck
    page = result.report.read_text()
    assert "deck = SA S3 H3 S4 SJ SK" in page and "Wins by fatigue" in page


def test_a_sweep_takes_decks_on_the_command_line(tmp_path):
    grid = f"deck=S3,S4, H3 SA SJ SK; {NO_STRIKES}"
    options = "--seeds", 2, "--steps", 0, "--games", 20, "--workers", 1, "--json", "--no-exact"
    rules = ROOT / "examples" / "miniature.toml"
    code, out, _ = duwang("sweep", grid, "--rules", rules, "--out", tmp_path, *options)
    points = json.loads(out)["points"]
    assert code == 0 and [p["setting"]["deck"] for p in points] == [MINIATURE.deck, NO_STRIKES]
    truncated = [point["metrics"]["truncation_rate"]["value"] for point in points]
    assert truncated[0] < truncated[1] == 1
    code, _, error = duwang("sweep", f"deck={NO_STRIKES},{NO_STRIKES}", "--rules", rules)
    assert code == 2 and "semicolon" in error


def test_a_sweep_names_a_large_deck_by_what_it_lacks(tmp_path):
    result = sweep(
        {"deck": [NO_KINGS, ACTION_NAMES[:52]]}, tmp_path, rules={"start_hp": 2}, **SMALL
    )
    for text in (str(result), (tmp_path / "plots/turns.svg").read_text()):
        assert "without SK HK DK CK" in text and "all cards" in text


def test_tuning_can_change_the_deck(tmp_path):
    search = {"deck": [NO_STRIKES.split(), "S3, S4, S5, H3, H4, H5"], "king_blocks": [True]}
    goals = {"goals": {"truncation_rate": {"min": 0.9}}, "search": search}
    result = tune(goals, tmp_path, rules=MINIATURE, trials=6, exact=False, **SMALL)
    assert result.changes == {"deck": NO_STRIKES}
    assert result.verdicts["truncation_rate"].found.low > 0.9
    assert Rules.load(result.rules_file) == result.rules


def test_a_search_may_need_the_deck_and_the_hands_to_change_together():
    def goals(base, **search):
        return read_goals(
            {"goals": {"turns": {"max": 9}}, "search": search}, lab_of(load_game(rules=base))
        )

    assert goals(Rules(), deck=[" ".join(ACTION_NAMES[:12])], hand_limit=[6, 12]).search
    assert goals(MINIATURE, deck=[NO_KINGS], hand_limit=[9, 26], trim_to=[8]).search
    for decks, cause in [
        ([NO_STRIKES], "search.deck: none of its values fits"),
        (NO_KINGS, "search.deck: give a list of values"),
        ({"min": NO_KINGS, "max": NO_KINGS}, "search.deck: give a list of values"),
    ]:
        with pytest.raises(InputError, match=cause):
            goals(Rules(), deck=decks)
