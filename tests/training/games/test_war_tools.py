"""Kingdom War's balance report."""

import csv
import io
import json

import pytest

import duwang_training
from duwang_agents import checkpoints
from duwang_env import load_game
from duwang_env.kingdom_war_v0 import Content, Options
from duwang_training.games.kingdom_war.event_counts import TableCounts
from duwang_training.games.kingdom_war.worth import planned
from duwang_training.reports.findings import FEWEST_GAMES
from helpers import ROOT, duwang
from war_games import finished

SHORT = "--game", "kingdom-war", "--seats", 3, "--set", "max_turns=1", "--workers", 1
CHECKPOINT = ROOT / "tests" / "fixtures" / "kingdom-war" / "checkpoint-1.safetensors"


def balance(out, options=None, content=None, **run):
    game = load_game("kingdom-war", rules=options, content=content) if options else None
    return duwang_training.balance(out, game=game, **run)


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


@pytest.mark.parametrize(("text", "seats"), [("markers_once = true", 3), ("seats = 6", 6)])
def test_a_control_has_the_games_seats_unless_it_gives_its_own(text, seats, tmp_path):
    (control := tmp_path / "control.toml").write_text(f"max_turns = 1\n{text}")
    run = "--control", control, "--games", 2, "--out", tmp_path / "out", "--json"
    code, out, err = duwang("balance", *SHORT, *run)
    assert code == 0 and json.loads(out)["control"]["options"]["seats"] == seats, err


@pytest.mark.parametrize(
    ("command", "enough"), [(["balance"], 1200), (["sweep", "markers_once=true"], 800)]
)
def test_a_worth_from_too_few_games_names_the_games_that_would_do(command, enough, tmp_path):
    run = "--general", "zhang_fei", "--games", 6, "--out", tmp_path
    code, out, err = duwang(*command, *SHORT, *run)
    assert code == 0 and f"at least {enough}, with --games" in " ".join(out.split()), err
    roster = command == ["balance"]
    assert planned("quick", enough, named=True, roster=roster).deals == FEWEST_GAMES


@pytest.mark.parametrize(
    "command", [["balance"], ["balance", "--general", "zhang_fei"], ["sweep", "max_turns=1,2"]]
)
def test_a_report_says_that_its_agent_was_made_for_other_options(command, tmp_path):
    run = "--agent", CHECKPOINT, "--games", 2, "--out", tmp_path
    code, out, err = duwang(*command, *SHORT, *run)
    found = json.loads((tmp_path / "report.json").read_text())["mismatches"]
    assert code == 0 and found and all("max_turns" in each for each in found), err
    assert out.count(found[0]) == 1
    assert "was not made for these rules" in (tmp_path / "report.html").read_text()


def test_a_checkpoint_brings_its_options_where_none_are_given(tmp_path):
    result = balance(tmp_path, agent=CHECKPOINT, games=2, workers=1)
    assert result.options == Options.from_dict(checkpoints.described(CHECKPOINT).rules)
    assert result.options != Options() and not result.mismatches
