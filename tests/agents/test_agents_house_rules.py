"""The agents under D26 to D30."""

import numpy as np
import pytest

from duwang_agents import load
from duwang_env.duwang_v0 import ACTION_NAMES, DECISIONS, Game, Rules
from duwang_training import match
from hands import position
from helpers import MINIATURE, as_batch, field

HOUSE = {"finisher_per_hit": 1, "king_as_heavy": True, "king_blocks": True, "fatigue_from": 3}


def ready(name, rules):
    agent = load(name)
    agent.reset(rules, 0)
    return agent


class Unaware:
    """The heuristic, told nothing of the house rules. It holds kings back for finishers."""

    def reset(self, rules, seed):
        known = {name: each for name, each in rules.changes().items() if name not in HOUSE}
        self.heuristic = ready("heuristic", Rules(**known))

    def act(self, observations, action_masks):
        masks, decisions = action_masks.copy(), field(observations, "decision").argmax(axis=1)
        new_uses = np.isin(decisions, [DECISIONS.index("heavy"), DECISIONS.index("defend")])
        masks[new_uses, ACTION_NAMES.index("SK") : ACTION_NAMES.index("pass")] = 0
        return self.heuristic.act(observations, masks)


@pytest.mark.parametrize(
    "rules",
    [
        {"king_as_heavy": True},
        {"king_blocks": True},
        {"finisher_per_hit": 2, "finisher_damage": 0, "finisher_min_hits": 1},
    ],
)
def test_the_heuristic_beats_a_version_that_ignores_a_house_rule(rules):
    result = match("heuristic", Unaware(), games=400, rules=rules)
    assert result.win_rate.low > 0.55 and result.conduct[1].forfeits == 0


@pytest.mark.parametrize(
    ("hands", "fields", "moves", "expected"),
    [
        (("S5 SK", ""), {"king_as_heavy": True}, "S5", "SK"),
        (("S5 SJ SK", ""), {"king_as_heavy": True}, "S5", "SJ"),
        (("S5 SA SK", ""), {"king_as_heavy": True, "finisher_min_hits": 1}, "S5", "pass"),
        (("S5 SA SK HK", ""), {"king_as_heavy": True, "finisher_min_hits": 1}, "S5", "SK"),
        (("S5 SK", ""), {"king_as_heavy": True, "king_blocks": True}, "S5", "pass"),
        (("S5 SK", ""), {"king_as_heavy": True, "king_blocks": True, "hp": (9, 2)}, "S5", "SK"),
        (("S5", "H9 HK"), {"king_blocks": True}, "S5", "HK"),
        (("S5", "H9 D3 HA HK"), HOUSE | {"finisher_min_hits": 1}, "S5", "H9"),
        (("S5 SA SJ", ""), {"hp": (9, 3)}, "", "SA"),
        (("S5 SA SJ", ""), {"hp": (9, 3), "fatigue_from": 2}, "", "S5"),
        (("S5 SA SJ", ""), {"hp": (9, 3), "fatigue_from": 2, "max_turns": 1}, "", "SA"),
        (("S4", "H4 H6 D3"), {}, "S4 H4", "pass"),
        (("S4", "H4 H6 D3"), {"deck": ACTION_NAMES[:24]}, "S4 H4", "H6"),  # a 6 is now the top
    ],
)
def test_the_heuristics_use_of_house_rules(hands, fields, moves, expected):
    game = position(*hands, **fields)
    for move in moves.split():
        game.play(move)
    assert ACTION_NAMES[ready("heuristic", game.rules).act(*as_batch(game))[0]] == expected


@pytest.mark.parametrize("name", ["novice", "adept", "champion", "champion+search@8", "search@8"])
def test_the_shipped_agents_play_legally(name):
    for rules in (MINIATURE, MINIATURE.changes() | HOUSE, {"start_hp": 6} | HOUSE):
        result = match(name, "random", games=8, rules=rules)
        assert result.conduct[0].moves > 0 and result.conduct[0].forfeits == 0


def test_a_network_tells_suits_apart_just_when_the_deck_does():
    def odds_of_threes(rules):
        game = Game(rules, position={"hands": ["S3 H3 SA", "SJ SK"]})
        (odds,) = ready("champion", rules).probabilities(*as_batch(game))
        return [odds[ACTION_NAMES.index(card)] for card in ("S3", "H3")]

    spade, heart = odds_of_threes(MINIATURE)  # S4 blocks only the first
    assert spade != pytest.approx(heart, abs=1e-3)
    spade, heart = odds_of_threes(Rules(**MINIATURE.changes() | {"deck": f"{MINIATURE.deck} H4"}))
    assert spade == pytest.approx(heart, abs=1e-5)
