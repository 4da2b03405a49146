"""What a general is worth: planted generals, the roster's regression, and the paired deals."""

import json

import numpy as np
import pytest

import duwang_training
from duwang_agents import load
from duwang_env import InputError, load_game
from duwang_env.kingdom_war.engine.usage import Usage
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.games.kingdom_war.lab.generals import _with_plain
from duwang_training.games.kingdom_war.lab.roster import Games, RosterFit
from duwang_training.games.kingdom_war.lab.trials import dealt, play_out
from duwang_training.lab.worth import Components
from helpers import duwang
from war_games import arm_of
from war_planted import PLANTED

SHORT = {"seats": 3, "max_turns": 3}
MODULE = """
from duwang_env.kingdom_war_v0 import Content, Skill

dormant = Skill("dormant", "end", print, when=lambda me, event: me.hp > 50)
row = {"factions": ["wei"], "hp": 4}
content = Content.standard().extended({"generals": {"dormant": row}}, skills=[dormant])
"""


@pytest.mark.slow
def test_four_planted_generals_get_their_worths(tmp_path):
    """One test, so that only one of several test processes pays for the study."""
    names = ["plenty", "blank", "bleed", "bounty"]
    game = load_game("kingdom-war", rules={"seats": 3}, content=PLANTED)
    result = duwang_training.balance(tmp_path, game=game, general=names, games=330, workers=1)
    worths = {name: result.figures[f"general.{name}.worth"] for name in names}
    skills = {name: result.generals[name].skills.get(name) for name in names}
    for strong in ("plenty", "bounty"):
        assert worths[strong].low > 0.1
        assert "blank" in result.generals[strong].standing.clearly_above
    assert result.figures["general.plenty.skill.plenty.use"].value == 1
    assert worths["blank"].value == 0 and -0.04 < worths["blank"].low < worths["blank"].high < 0.04
    # The network sees that it has a skill, so its games part from the plain one's, if only by luck.
    assert abs(worths["bleed"].value) < 0.04 and worths["bleed"].low < 0 < worths["bleed"].high
    claims = [each.claim for each in result.findings if each.role == "answer"]
    assert any(each.startswith("Plenty adds") for each in claims)
    harmful = skills["bleed"]
    assert (harmful.status, harmful.used) == ("declined", 0)
    assert harmful.offered > 50


def test_a_skill_that_is_never_used_gets_no_worth(tmp_path):
    (module := tmp_path / "mine.py").write_text(MODULE)
    table = "--game", "kingdom-war", "--seats", 3, "--set", "max_turns=2", "--content", module
    named = "--general", "dormant", "--general", " Cao_Cao", "--games", 18, "--workers", 1
    code, out, err = duwang("balance", *table, *named, "--out", tmp_path / "out", "--json")
    assert code == 0, err
    stored = json.loads(out)
    assert stored["figures"]["general.dormant.worth"] is None
    assert stored["generals"]["dormant"]["skills"]["dormant"]["status"] == "not tested"
    assert set(stored["figures"]["general.cao_cao.worth"]) == {"value", "low", "high"}
    assert "Dormant was not tested." in out and "Dormant adds" not in out
    assert stored["findings"][0]["claim"] == "Too few games to tell much."


def test_a_pair_of_games_differs_only_in_the_general():
    real = load_game("kingdom-war", content=PLANTED, rules={"seats": 3})
    plain, seen = real.with_content(PLANTED.with_plain(["plenty"])), set()
    for deal in range(120):
        one, other = (dealt(each, 1, deal, "plenty").view("referee") for each in (real, plain))
        assert one.seats == other.seats
        own = one.seats[deal % 3]
        seen.add((deal % 3, *own.generals))
    for seat in range(3):
        pairs = [pair for at, *pair in seen if at == seat]
        assert {pair.index("plenty") for pair in pairs} == {0, 1}
    assert len({name for _, *pair in seen for name in pair}) == 1 + 12 + 4 + 2  # Wei, careerists


def test_a_trial_counts_a_modifier_as_a_replay_does():
    spec = load_game("kingdom-war", rules={"max_turns": 8})
    game = dealt(spec, 0, 0, "ma_teng")
    game._table.usage = usage = Usage()
    play_out([game], GuardedAgent("master+search@8", spec), 0)
    assert usage.counts() == game.skill_counts() and usage.counts()[0, "ma_teng"].used


def test_the_rosters_intervals_cover_known_worths():
    """Four generals in two kingdoms of unlike strength, with each game counted twice."""
    chance, truth, covered = np.random.default_rng(0), np.array([0.2, 0, -0.1, 0.1]), []
    hp_covered = []
    for _ in range(100):
        drafted, seats = chance.integers(4, size=(400, 2)), np.tile([0, 1], (400, 1))
        real = chance.random(drafted.shape) > 0.2
        extra_hp = ~real * chance.integers(-1, 2, drafted.shape)
        luck = chance.random((400, 1))  # the seats of a game share it
        wins = luck < 0.3 + 0.2 * (drafted // 2) + real * truth[drafted] + 0.15 * extra_hp
        generals = np.stack([np.where(real, drafted, -1), -np.ones_like(drafted)], axis=2)
        once = np.arange(400), wins, generals, extra_hp, seats, drafted // 2, 0 * seats
        fit = RosterFit(Games(*(np.concatenate([each, each]) for each in once)), 5)
        covered += [(w := fit.mean_worth([at])).low < truth[at] < w.high for at in range(4)]
        hp_covered.append(fit.hp_worth().low < 0.15 < fit.hp_worth().high)
    assert 0.92 < np.mean(covered) < 0.98 and fit.mean_worth([4]) is None
    assert np.mean(hp_covered) > 0.89 and fit.hp_worth().high - fit.hp_worth().low < 0.2


def test_the_shared_games_vary_the_hp_of_plain_generals_alone():
    arm = arm_of(load_game("kingdom-war", rules={"max_turns": 1}), "all", roster=True)
    job = next(arm.components.shared_jobs())
    block, plain = job.work(**job.inputs), job.inputs["plain"]
    content, extra = _with_plain(arm.game.content, plain)
    printed = np.array([4 if g.name in plain else g.hp for g in arm.game.content.generals])
    played = np.array([each.hp for each in content.generals])
    assert extra == plain and set(extra.values()) == {-1, 0, 1} and block["extra_hp"].any()
    assert (block["extra_hp"] == (played - printed)[block["drafted"]].sum(axis=2)).all()


def test_the_named_generals_seat_is_the_one_whose_wins_are_paired():
    """A job need not begin at a deal whose number the seats divide."""
    game = load_game("kingdom-war", rules={"seats": 3})
    arm = arm_of(game, "cao_cao")
    job = arm.components.play("cao_cao", range(4, 16), plain=False)
    block = job.work(**job.inputs)
    own = (block["drafted"] == 0).any(axis=2)  # Cao Cao is first in the roster
    assert block["won"].any() and (block["won"] == block["wins"][own]).all()


def test_deals_are_added_until_the_worth_is_within_three_points():
    class Coin(Components):
        kind = "coin"

        def play(self, name, deals, plain):
            won = np.random.default_rng([deals.start, plain]).random(len(deals)) < 0.6 - 0.2 * plain
            return {"games": np.ones(len(deals), int), "won": won}

        def figures(self):
            return self.pairs["a"].figures({})

    def measured(**size):
        coin = Coin(arm_of(load_game("kingdom-war"), None, **size), ["a"])
        work, blocks = coin.measure(), None
        with pytest.raises(StopIteration) as end:
            while True:
                blocks = work.send(blocks)
        return len(coin.pairs["a"].real), end.value.value[0].figures["worth"].estimate

    deals, worth = measured()
    assert deals > 2000 and 0.2 - 0.058 < worth.low < 0.2 < worth.high < worth.low + 0.058
    assert measured(games=100)[0] == 50


def test_an_agent_that_forfeits_stops_a_worth(tmp_path, monkeypatch):
    (tmp_path / "stubborn.py").write_text("def act(observation, mask):\n    return mask.argmin()")
    monkeypatch.syspath_prepend(tmp_path)
    run = {"game": "kingdom-war", "rules": SHORT, "general": "cao_cao", "games": 6}
    with pytest.raises(InputError, match="must play every game out"):
        duwang_training.balance(tmp_path / "out", agent="stubborn:act", **run)


def test_an_agent_that_cannot_be_told_of_the_plain_general_is_refused(tmp_path):
    agent = load("heuristic", game="kingdom-war")
    with pytest.raises(InputError, match="an agent by name"):
        duwang_training.balance(tmp_path, game="kingdom-war", agent=agent, general="cao_cao")
