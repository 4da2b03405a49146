"""What a report says of figures that are made up, so that the right answer is known."""

import csv
import dataclasses
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from duwang_env import load_game
from duwang_training.lab.balance_report import balance_report
from duwang_training.lab.figures import COST, NUMBER, SHARE
from duwang_training.lab.findings import Analysis, remedy, verdict
from duwang_training.lab.folder import Edition
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import Start
from duwang_training.lab.sweep_report import sweep_report
from duwang_training.reports.words import Words
from duwang_training.stats.seed_estimates import SeedEstimate

MECHANICS = ("links", "finishers", "potions")
PLAN = Plan(preset="quick", adapt="retrained", seeds=5, steps=800_000, games=1600)
USUAL = {
    "cost.links.after": (0.35, 0.01),
    "cost.finishers.after": (0.002, 0.01),
    "cost.potions.after": (0.2, 0.01),
    "first_player_win_rate": (0.47, 0.01),
    "turns": (46, 1),
}


def estimate(value, reach):
    return SeedEstimate(value, 0, 4, reach, reach)


def arm(agent="master", **changes):
    """Each figure is a value, and how far its interval reaches."""
    figures = USUAL | changes
    units = {"turns": NUMBER, "first_player_win_rate": SHARE}
    counts = {"narrowed": 50, "lifted": 0, "games": 8000}
    return Measured(
        lab=lab_of(load_game()),
        plan=dataclasses.replace(PLAN, retrained=MECHANICS),
        start=Start(agent, None),
        estimates={name: estimate(*each) for name, each in figures.items()},
        units={name: units.get(name, COST) for name in figures},
        counts={f"{n}.after.{what}": count for n in MECHANICS for what, count in counts.items()},
        examples={},
        outside=(),
        mismatches=(),
        networks=(),
    )


def reported(*arms, lang="en", make=balance_report):
    return make(Edition(Path("report.html"), 0, lang), *arms)


def by_key(result):
    return {each.key: each for each in result.findings}


def test_it_opens_with_an_answer_that_has_no_intervals_and_then_a_picture():
    result, files = reported(arm())
    answer = [each.claim for each in result.findings if each.role == "answer"]
    assert answer[:4] == [
        "Doing without links costs a player 35.0 points of win rate.",
        "Doing without potions costs a player 20.0 points of win rate.",
        "Finishers: no measurable worth. A player does about as well without.",
        "Moving second is an advantage: the first player wins only 47.0%.",
    ]
    assert "links more than potions" in by_key(result)["ranking"].evidence
    for text, picture in ((files["report.html"], "<svg"), (str(result), "####")):
        assert text.index(answer[-1]) < text.index(picture) < text.index("(34.0 to 36.0)")


def test_a_mechanics_bar_is_as_long_as_it_is_worth():
    chart = ElementTree.fromstring(reported(arm())[1]["plots/mechanics.svg"])
    widths = [float(each.get("width")[:-1]) for each in chart if each.get("class") == "bar"]
    assert [each.text for each in chart.iterfind("{*}text")] == ["Links", "Potions", "Finishers"]
    assert [each / widths[0] for each in widths] == pytest.approx([1, 20 / 35, 0.2 / 35], abs=1e-3)


def test_a_figure_has_one_interval_everywhere():
    result, files = reported(arm(turns=(30, 1)), arm())
    table = csv.DictReader(io.StringIO(files["report.csv"].decode()))
    rows = {(row["arm"], row["figure"]): row for row in table}
    cost, change = result.figures["cost.links.after"], result.control.differences["turns"]
    assert float(rows["studied", "cost.links.after"]["low"]) == cost.low == pytest.approx(0.34)
    assert float(rows["change", "turns"]["low"]) == change.low
    for text in (re.sub("<.*?>", "", files["report.html"]), str(result)):
        assert set(re.findall(r"35\.0 points \((.*?)\)", text)) == {"34.0 to 36.0"}
        assert set(re.findall(r"-16\.0 \((.*?)\)", text)) == {
            f"{change.low:.1f} to {change.high:.1f}"
        }


@pytest.mark.parametrize(
    ("value", "reach", "expected"),
    [
        (0.0, 0.02, "none"),
        (0.0, 0.04, "unsettled"),
        (0.08, 0.09, "unsettled"),
        (0.08, 0.07, "probably_above"),
        (-0.08, 0.02, "below"),
    ],
)
def test_an_effect_is_absent_only_if_its_interval_is_narrow(value, reach, expected):
    assert verdict(estimate(value, reach), 10) == expected
    result, _ = reported(arm(**{"cost.finishers.after": (value, reach)}))
    assert ("no measurable worth" in str(result)) == (expected == "none")


def test_a_large_change_that_is_uncertain_is_shown_with_what_would_settle_it():
    result, _ = reported(arm(turns=(36, 7)), arm(turns=(46, 7)))
    found = by_key(result)["change.uncertain"]
    assert found.role == "answer" and "perhaps down from 46.0 to 36.0" in found.claim
    # The corrected interval reaches 13, and must reach 7: that takes 3.5 times the 5 seeds.
    assert "46.0 (39.0 to 53.0)" in found.evidence and "--seeds 20" in found.evidence
    assert "change.none" not in by_key(result)
    assert "change.none" in by_key(reported(arm(), arm())[0])


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("reach", "key"), [(0.05, "below"), (0.11, "probably"), (0.16, "unsettled")]
)
def test_a_large_gap_in_a_small_group_is_named_beside_a_large_group(reach, key, lang):
    rates = {f"general.{number}.win_rate": (0.4, 0.1) for number in range(48)}
    rates |= {"win_rate": (0.4, 0.001), "faction.wei.win_rate": (0.4, 0.05)}
    rates["faction.careerist.win_rate"] = (0.23, reach)
    studied = arm(**rates)
    studied.units.update(dict.fromkeys(rates, SHARE))
    found = next(
        each for each in Analysis(studied).findings() if each.values.get("group") == "faction"
    )
    assert found.key == f"standouts.{key}"
    (found,) = Words(lang).findings([found])
    assert ("23.0%" in found.claim) == (key != "unsettled")


def test_further_clear_changes_are_listed_once():
    names = [f"cost.{each}.before" for each in (*MECHANICS, "heavies", "combos", "breaks")]
    before, after = (arm(**dict.fromkeys([*USUAL, *names], (each, 0.001))) for each in (0.1, 0.4))
    assert [each.key for each in Analysis(after, before).findings()].count("change.further") == 1


def test_the_remedy_is_the_option_that_would_narrow_the_interval():
    effect, given = estimate(0.1, 0.13), Plan(preset="quick", games=3000)
    assert remedy(given, effect, 1).values == {"games": 12_000}
    assert remedy(PLAN, dataclasses.replace(effect, may_rise=0.08), 1).values == {
        "steps": 1_600_000
    }
    assert remedy(dataclasses.replace(given, adapt="told"), effect, 1).key == "remedy.preset"


def test_a_sweep_names_its_two_ends():
    points = [({"start_hp": hp}, arm(turns=(2 * hp, 1))) for hp in (5, 10, 20)]
    result, files = reported(points[0][1].lab, PLAN, points, make=sweep_report)
    (found,) = result.findings
    assert found.claim == "Turns a game: up from 10.0 at start_hp = 5 to 40.0 at start_hp = 20."
    assert files["plots/turns.svg"].count("<circle") == 3


def test_in_chinese_no_english_is_left_and_excel_can_read_the_table():
    result, files = reported(arm(turns=(36, 7)), arm(), lang="zh")
    shown = re.sub(r"(?s)<style.*</style>|<[^>]*>", "", files["report.html"]) + result.summary
    names = {"master", "seeds", "report", "json", "csv", "duwang", "Bonferroni"}
    assert set(re.findall("[A-Za-z]{2,}", shown)) <= names and "不能用连击的一方" in shown
    assert files["report.csv"].startswith(b"\xef\xbb\xbfarm,figure,unit,value,low,high")
    assert "禁用连击的代价" in files["report.csv"].decode()


def test_a_users_text_stays_text():
    odd = "=<script>{x}我的&"
    points = [({odd: odd + str(hp)}, arm(odd, turns=(hp, 1))) for hp in (5, 20)]
    result, files = reported(points[0][1].lab, PLAN, points, make=sweep_report)
    assert "<script" not in files["report.html"] and odd in result.summary
    assert odd in "".join(ElementTree.fromstring(files["plots/turns.svg"]).itertext())
    rows = csv.reader(io.StringIO(files["report.csv"].decode("utf-8-sig")))
    assert all(row[0].startswith(f"'{odd}") for row in rows)


@pytest.mark.parametrize(("drawn", "stalling"), [(1, True), (0, False)])
def test_a_game_of_a_fixed_length_is_not_said_to_stall(drawn, stalling):
    result, _ = reported(arm(truncation_rate=(1, 0), no_winner=(drawn, 0)))
    assert ("stall" in str(result), "stalling" in by_key(result)) == (stalling, stalling)
