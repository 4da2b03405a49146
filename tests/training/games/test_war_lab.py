"""Kingdom War in the lab: its figures, a control, a sweep and a search."""

import csv
import io
import json

import pytest

import duwang_training
from duwang_agents import checkpoints
from duwang_env import InputError, load_game
from duwang_env.kingdom_war_v0 import Content, Options
from duwang_training import balance, sweep, tune
from duwang_training.games.kingdom_war.lab import KingdomWarLab
from duwang_training.games.kingdom_war.lab.tally import TableTally
from helpers import FIXTURES, duwang
from war_games import finished

SHORT = "--game", "kingdom-war", "--seats", 3, "--set", "max_turns=1", "--workers", 1
CHECKPOINT = FIXTURES / "kingdom-war" / "checkpoint-1.safetensors"


def war(content=None, **options):
    return load_game("kingdom-war", rules={"seats": 3} | options, content=content)


def test_the_balance_report_finds_a_planted_general(tmp_path):
    giant = {"factions": ["wei", "shu"], "hp": 20, "skills": ["guo_jia", "zhang_fei", "zhou_yu"]}
    game = war(Content.standard().extended({"generals": {"meng_da": giant}}))
    result = balance(tmp_path, game=game, draft="agent", games=90, workers=1)  # which picks it
    figures = result.figures
    assert figures["general.meng_da.win_rate"].low > figures["win_rate"].high
    for group, each_seat in {"faction": 1, "kind": 1, "general": 2}.items():
        names = [n for n in figures if n.startswith(f"{group}.") and n.endswith(".seats")]
        names = [each for each in names if each != "kind.lone_member.seats"]  # a part of a kind
        assert sum(figures[name].value for name in names) == pytest.approx(each_seat)
    assert 0 < figures["concept.command.games_with"].value < 1
    assert json.loads(result.report.with_suffix(".json").read_text())["plan"]["games"] == 90
    table = result.report.with_suffix(".csv").read_text(encoding="utf-8-sig")
    assert "general.meng_da.win_rate" in {r["figure"] for r in csv.DictReader(io.StringIO(table))}


def test_a_random_draft_rates_the_fence_sitters_that_the_heuristic_avoids(tmp_path):
    split = {"factions": ["wei", "shu"], "hp": 3, "skills": ["guo_jia"]}
    content = Content.standard().extended({"generals": {f"split_{n}": split for n in range(16)}})
    run = {"game": war(content, max_turns=2), "agent": "heuristic", "games": 20, "workers": 1}
    dealt, picked = (
        balance(tmp_path / draft, draft=draft, **run).figures["kind.fence_sitter.seats"].value
        for draft in ("random", "agent")
    )
    assert dealt > picked


def test_a_recruit_counts_for_the_faction_that_it_joined():
    games = map(finished, range(3, 3000, 6))
    game = next(g for g in games if any(each.kind == "join" for each in g.events("referee")))
    counts = TableTally(1).close(game)
    assert counts["faction.careerist.seats"] == sum(
        counts[f"kind.{kind}.seats"]
        for kind in ("recruit", "careerist_general", "ordinary_careerist")
    )


def test_a_control_shows_what_options_and_content_change(tmp_path):
    deck = Content.standard().to_dict()["deck"]
    plainer = {kind: [face.removesuffix("*") for face in faces] for kind, faces in deck.items()}
    no_gifts = Content.standard().extended({"deck": plainer | {"slash": "S5"}})
    run = {"control": {"max_turns": 8}, "control_content": no_gifts, "games": 30, "workers": 1}
    control = balance(tmp_path, game=war(max_turns=6), agent="random", **run).control
    assert control.differences["turns"].high < -1
    assert control.differences["card.slash.uses"].low > 0
    assert control.figures["concept.gift.per_game"].value == 0
    assert control.differences["concept.gift.games_with"].low > 0


@pytest.mark.parametrize(("text", "seats"), [("markers_once = true", 3), ("seats = 6", 6)])
def test_a_control_has_the_games_seats_unless_it_gives_its_own(text, seats, tmp_path):
    (control := tmp_path / "control.toml").write_text(f"max_turns = 1\n{text}")
    run = "--control", control, "--games", 2, "--out", tmp_path / "out", "--json"
    code, out, err = duwang("balance", *SHORT, *run)
    assert code == 0 and json.loads(out)["control"]["rules"]["seats"] == seats, err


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
    assert result.rules == Options.from_dict(checkpoints.read(CHECKPOINT).rules)
    assert result.rules != Options() and not result.mismatches


def test_a_sweep_varies_options_and_content(tmp_path):
    grid = {"max_turns": ["1", 2, 2], "content": ["classic"], "hp.cao_cao": ["3"]}
    grid["command_table.k"] = [" Tribute"]
    result = sweep(grid, tmp_path, game=war(), general="cao_cao", games=10, workers=1)
    assert list(result.grid.values()) == [[1, 2], ["classic"], [3], ["tribute"]]
    assert [point.metrics["turns"].value for point in result.points] == [1, 2]
    wanted = {"general.cao_cao.worth", "concept.last_stand.games_with", "faction.wei.win_rate"}
    assert wanted <= result.points[0].metrics.keys()


def test_a_sweep_may_have_metrics_at_only_some_points(tmp_path):
    grid = {"seats": [3, 4], "command_eggs": [False, True]}
    points = sweep(grid, tmp_path, game=war(max_turns=1), games=2, workers=1).points
    assert ["concept.command_egg.per_game" in each.metrics for each in points] == [False, True] * 2
    assert ["seat.3.win_rate" in each.metrics for each in points] == [False, False, True, True]


def test_tune_finds_the_change_that_meets_a_goal_on_a_concept(tmp_path):
    """The Yin-Yang marker is for an odd sum of the two generals' HP."""
    (goals := tmp_path / "goals.toml").write_text(
        """
        [goals]
        concept.yin_yang_marker.games_with = { max = "15%" }
        [search]
        hp.odd = [4]
        markers_once = [true]
        """
    )
    rows = Content.standard().to_dict()["generals"]
    even = {name: row | {"hp": 4} for name, row in list(rows.items())[:17]}
    odd = {"odd": {"factions": ["wei", "shu"], "hp": 3, "skills": []}}
    even = {name: row | {"companions": []} for name, row in even.items()}
    content = Content.standard().extended({"generals": dict.fromkeys(rows, False) | even | odd})
    result = tune(goals, tmp_path / "out", game=war(content, max_turns=6), games=24, workers=1)
    assert result.met and result.changes == {"hp.odd": 4}
    assert next(each for each in result.trials if not each.changes).shortfall
    files = result.rules_file, result.rules_file.with_name("content.json")
    assert load_game("kingdom-war", rules=Options.load(files[0]), content=files[1]) == result.game


@pytest.mark.parametrize(
    "setting",
    [{"command_table.K": "tribute", "command_table.10": "attack"}, {"content": "classic"}],
)
def test_the_files_of_a_search_give_its_game_again(setting, tmp_path):
    game = KingdomWarLab(war()).changed(setting)
    for name, text in (files := KingdomWarLab(game).rules_files()).items():
        (tmp_path / name).write_text(text, "utf-8")
    content = tmp_path / "content.json" if "content.json" in files else None
    again = load_game("kingdom-war", rules=Options.load(tmp_path / "rules.toml"), content=content)
    assert again == game != war()


GOAL = {"turns": {"max": 9}}


@pytest.mark.parametrize(
    ("tool", "given", "cause"),
    [
        ("balance", {"general": "cao_coa"}, "cao_cao"),
        ("balance", {"general": []}, "general must be"),
        ("balance", {"general": "cao_cao", "draft": "agent"}, "random draft"),
        ("balance", {"general": "zuo_ci", "control_content": "classic"}, "zuo_ci"),
        ("balance", {"general": "cao_cao", "game": "duwang"}, "general does not go with"),
        ("sweep", {"grid": {"hp.cao_cao": [3, 0]}}, "at hp.cao_cao=0"),
        ("sweep", {"grid": {"hp.nobody": [3]}}, "nobody"),
        ("sweep", {"grid": {"content": [3]}}, "a name or a path"),
        ("sweep", {"grid": {"command_table": ["attack"]}}, "one entry"),
        ("sweep", {"grid": {"seats": [3]}, "general": "all"}, "by name"),
        ("sweep", {"grid": {"seats": [3]}, "seeds": 2}, "seeds does not go with"),
        ("tune", {"goals": {"goals": GOAL, "search": {"hp.cao_coa": [3]}}}, "cao_cao"),
        ("tune", {"goals": {"goals": GOAL, "search": {"content": ["none.toml"]}}}, "none.toml"),
        ("tune", {"goals": {"goals": GOAL, "search": {"command_table.Z": ["flip"]}}}, "no rank"),
        ("tune", {"goals": {"goals": {"concept.gifts.per_game": {"min": 1}}}}, "concept.gift"),
    ],
)
def test_bad_requests_are_refused_before_any_work(tool, given, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        getattr(duwang_training, tool)(out=tmp_path / "out", **{"game": "kingdom-war"} | given)
    assert not (tmp_path / "out").exists()


def test_a_roster_too_small_for_the_table_is_refused(tmp_path):
    gone = dict.fromkeys(list(Content.standard().to_dict()["generals"])[20:], False)
    game = load_game("kingdom-war", content=Content.standard().extended({"generals": gone}))
    with pytest.raises(InputError, match="6 seats need 36 generals"):
        balance(tmp_path / "out", game=game, games=2, workers=1)
