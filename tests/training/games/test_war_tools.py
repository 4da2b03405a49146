"""Kingdom War's balance report."""

import csv
import io
import json

from duwang_env.kingdom_war_v0 import Content, Options
from duwang_training.games.kingdom_war.event_counts import TableCounts
from duwang_training.kingdom_war import balance
from war_games import finished


def test_the_balance_report_finds_a_planted_general(tmp_path):
    giant = {"factions": ["wei", "shu"], "hp": 20, "skills": ["guo_jia", "zhang_fei", "zhou_yu"]}
    content = Content.standard().extended({"generals": {"meng_da": giant}})
    study = {"games": 90, "options": Options(seats=3), "content": content, "workers": 1}
    result = balance(tmp_path, draft="agent", **study)  # which picks it whenever it can
    assert "Above it: meng da" in str(result)
    for groups in result.groups.values():
        assert sum(group.seats for group in groups.values()) in (270, 540)
    assert 0 < result.concepts["command"].games_with.value < 1
    assert json.loads(result.report.with_suffix(".json").read_text())["games"] == 90
    table = result.report.with_suffix(".csv").read_text(encoding="utf-8-sig")
    assert "meng_da" in {row["of"] for row in csv.DictReader(io.StringIO(table))}


def test_a_random_draft_rates_the_fence_sitters_that_the_heuristic_avoids(tmp_path):
    split = {"factions": ["wei", "shu"], "hp": 3, "skills": ["guo_jia"]}
    content = Content.standard().extended({"generals": {f"split_{n}": split for n in range(16)}})
    study = {"games": 20, "options": Options(seats=3, max_turns=2), "content": content}
    dealt, picked = (
        balance(tmp_path / draft, draft=draft, workers=1, **study).groups["kind"]["fence_sitter"]
        for draft in ("random", "agent")
    )
    assert dealt.win_rate and dealt.seats > picked.seats


def test_a_recruit_counts_for_the_faction_that_it_joined():
    games = map(finished, range(3, 3000, 6))
    game = next(g for g in games if any(each.kind == "join" for each in g.events("referee")))
    counts = TableCounts().close(game)
    assert counts["seats.faction.careerist"] == sum(
        counts[f"seats.kind.{kind}"]
        for kind in ("recruit", "careerist_general", "ordinary_careerist")
    )


def test_a_seed_gives_the_balance_report_that_it_gave_when_released(tmp_path):
    result = balance(tmp_path, games=12, options=Options(seats=4), workers=1)
    assert (result.turns.value, result.win_rate.value) == (220 / 12, 21 / 48)
