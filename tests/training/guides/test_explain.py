"""Drawing a guide, measuring it, and printing it."""

import dataclasses
import json
import re

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.duwang.vocabulary import VOCABULARY
from duwang_agents.guides.guide import Condition, Rule
from duwang_env import InputError, load_game
from duwang_env.core.files import write_atomically
from duwang_env.duwang_v0 import ACTION_NAMES
from duwang_training import explain, match
from duwang_training.guides import pages
from duwang_training.guides.drivers import Handover
from duwang_training.guides.fitting import fit
from duwang_training.guides.samples import sample
from hands import position
from helpers import FIXTURES, MINIATURE, ROOT, duwang

SAMPLE, SHIPPED = FIXTURES / "guide-1.toml", ROOT / "examples" / "guide.toml"
SHORT = {"start_hp": 5, "max_turns": 8}
TINY = {"games": 4, "max_rules": 9, "rules": {"start_hp": 2}}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    out = tmp_path_factory.mktemp("guide")
    return explain("heuristic", out, rules=SHORT, games=120, max_rules=20, seed=3)


def test_the_figures_are_those_of_a_match(result):
    played = match(result.guide, "heuristic", rules=SHORT, games=120, seed=3)
    assert dataclasses.astuple(result.win_rate) == pytest.approx(
        dataclasses.astuple(played.win_rate)
    )
    assert 0.35 < result.win_rate.value < 0.65 and result.rule_count <= 20
    stored = json.loads((result.guide.parent / "result.json").read_text(encoding="utf-8"))
    assert stored == result.to_dict() and stored["rules"]["start_hp"] == 5


def test_handing_the_heuristic_its_own_decisions_costs_nothing(result):
    assert {kind: cost.value for kind, cost in result.costs.items()} == dict.fromkeys(
        VOCABULARY.kinds, 0
    )


def test_the_rules_of_a_known_player_are_found_again():
    game = load_game(rules={"start_hp": 10, "max_turns": 12})
    samples = sample(SAMPLE, game, 150, 0, None, lambda games: None)
    lists = fit(VOCABULARY, samples, 30)
    assert Rule("highest_strike", (), 30) in lists["opening"]
    assert sum(rule.percent < 100 for rules in lists.values() for rule in rules) == 1
    fresh = sample(SAMPLE, game, 50, 1, None, lambda games: None)
    found = dataclasses.replace(load(SAMPLE).guide, lists=lists).probabilities(
        VOCABULARY, fresh.seen
    )
    assert np.minimum(found, fresh.odds).sum(axis=1).mean() > 0.97


class Highest:
    """It attacks with its highest strike if it can."""

    def act(self, observations, action_masks):
        order = np.arange(55) + 100 * np.isin(np.arange(55), range(8, 36))
        return ((1 + order) * action_masks).argmax(axis=1)


@pytest.mark.parametrize(
    ("kind", "hp", "move"),
    [("turn", 9, "SA"), ("turn", 20, "C9"), ("opening", 9, "S3"), ("link", 9, "C9")],
)
def test_only_one_kind_of_decision_is_handed_over(kind, hp, move):
    game = position("S3 H4 D5 C9 SA SJ", "SK", hp=(hp, 20))
    driver = Handover(Highest(), load_game(rules=game.rules), kind, load("heuristic"))
    driver.reset(0)
    assert ACTION_NAMES[driver.choose(game, 0)] == move


def test_an_edited_guide_is_printed_as_it_is(tmp_path):
    (mine := tmp_path / "a`b&c.toml").write_bytes(SAMPLE.read_bytes())
    options = "--games", 4, "--set", "max_turns=2", "--json"
    code, output, _ = duwang("explain", mine, "--out", tmp_path / "out", *options)
    assert code == 0 and json.loads(output)["rule_count"] == 7
    english, chinese = (
        (tmp_path / "out" / f"guide.{name}").read_text(encoding="utf-8")
        for name in ("en.html", "zh.md")
    )
    assert "If you have 3 to 6 HP and your best chain would not knock out, drink" in english
    assert "your highest strike <strong>30% of the time</strong>." in english
    assert "a`b&amp;c.toml</code>" in english and "<code>max_turns = 2</code>" in english
    assert "<strong>lone strike</strong>" in english and "best run" not in english
    assert "2. 用最小的孤张起手。" in chinese
    with pytest.raises(InputError, match="is a guide already"):
        explain(mine, tmp_path / "other", max_rules=20)


def test_a_users_text_stays_text():
    page = pages.html(f"# Title\n\n{pages._code('``<b>[a](b)`')}\n", "en")
    assert "<code>``&lt;b&gt;[a](b)`</code>" in page


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_rule_can_be_worded_and_no_two_alike(language):
    wording = pages.Wording(VOCABULARY, language)
    for name, kind in VOCABULARY.kinds.items():
        tests = [Condition(fact, *ends) for fact in kind.facts for ends in [(1,), (0, 0)]]
        rules = [*map(Rule, kind.choices), *(Rule(kind.choices[0], (test,)) for test in tests)]
        assert len(set(wording.rules(name, rules))) == len(rules)


@pytest.mark.parametrize(("language", "page"), [("en", "strategy.md"), ("zh", "zh/strategy.md")])
def test_the_manuals_page_states_the_shipped_guide(language, page):
    wording, lists = pages.Wording(VOCABULARY, language), load(SHIPPED).guide.lists
    guide = (ROOT / "docs" / page).read_text(encoding="utf-8").partition("## Explaining")[0]
    stated = re.findall(r"^\d+\. (.*)", guide, re.M)
    assert stated == [text for kind in lists for text in wording.rules(kind, lists[kind])]
    assert len(stated) <= 40


def test_the_manual_lists_every_name():
    page = (ROOT / "docs" / "strategy.md").read_text(encoding="utf-8")
    names = (*VOCABULARY.kinds, *VOCABULARY.facts, *VOCABULARY.choices)
    assert [name for name in names if f"`{name}`" not in page] == []


class Broken:
    def act(self, observations, action_masks):
        raise RuntimeError("no idea")


@pytest.mark.parametrize(
    ("agent", "given", "cause"),
    [
        ("random", {"game": "kingdom-war"}, "explain works for duwang, but not for kingdom-war"),
        ("random", {"max_rules": 3}, "max_rules must be a whole number from 9 to 200"),
        ("random", {"games": 10**6}, "games must be a whole number from 4 to 100000"),
        (Broken(), {"games": 4}, "stopped, because Broken .*no idea"),
    ],
)
def test_bad_input_is_refused(agent, given, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        explain(agent, tmp_path, **given)


class Lucky:
    """Its luck is its own, so that no two guides to it are alike."""

    def __init__(self):
        self._random = np.random.default_rng(0)

    def act(self, observations, action_masks):
        return ((1 + self._random.random(action_masks.shape)) * action_masks).argmax(axis=1)


def stop_explaining(agent, folder, name):
    def write(path, content):
        if path.name == name:
            raise KeyboardInterrupt
        write_atomically(path, content)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("duwang_training.guides.explain.write_atomically", write)
        explain(agent, folder, **TINY)


@pytest.mark.parametrize("name", ["guide.toml", "guide.en.md", "result.json"])
def test_it_is_finished_by_repeating_it_wherever_it_stopped(name, tmp_path):
    stop_explaining(agent := Lucky(), tmp_path, name)
    made = explain(agent, tmp_path, **TINY)
    assert json.loads((tmp_path / "result.json").read_text(encoding="utf-8")) == made.to_dict()


def test_a_lone_guide_is_finished_but_never_replaced_once_edited(tmp_path):
    stop_explaining("heuristic", tmp_path, "guide.en.md")
    file = tmp_path / "guide.toml"
    drawn = file.read_bytes()
    file.write_bytes(SAMPLE.read_bytes())
    with pytest.raises(InputError, match="is another guide"):
        explain("heuristic", tmp_path, **TINY)
    explain(file, tmp_path, games=4, rules=TINY["rules"])  # as that message advises
    assert file.read_bytes() == SAMPLE.read_bytes()

    (tmp_path / "lone").mkdir()
    (tmp_path / "lone/guide.toml").write_bytes(drawn)
    assert explain("heuristic", tmp_path / "lone", **TINY).guide.read_bytes() == drawn


def test_an_agent_brings_its_own_rules_and_any_others_are_in_the_result(result, tmp_path):
    own = explain(result.guide, tmp_path / "own", games=4)
    assert own.rules == result.rules and own.mismatches == ()
    other = explain(result.guide, tmp_path / "other", games=4, rules={"start_hp": 2})
    assert "start_hp is 2" in other.mismatches[0] and "start_hp is 2" in str(other)
    assert "start_hp is 2, and" in other.pages["en"].read_text(encoding="utf-8")


def test_too_many_decisions_are_thinned_evenly(monkeypatch):
    game = load_game(rules={"start_hp": 30})
    whole = sample("heuristic", game, 40, 0, None, lambda games: None)
    monkeypatch.setattr("duwang_training.guides.samples.MOST_DECISIONS", 2000)
    thinned = sample("heuristic", game, 40, 0, None, lambda games: None)
    assert 900 < len(thinned.odds) <= 2000 < len(whole.odds) / 2
    hp = [each.seen.facts[:, VOCABULARY.facts.index("my_hp")].mean() for each in (whole, thinned)]
    assert hp[0] == pytest.approx(hp[1], abs=0.7)


def test_no_result_is_overwritten(result):
    with pytest.raises(InputError, match="is not empty"):
        explain("random", result.guide.parent)


@pytest.mark.parametrize("rules", [MINIATURE, {"max_turns": 1, "strike_damage": 0}])
def test_a_users_agent_under_rules_in_which_some_decisions_never_arise(rules, tmp_path):
    made = explain(Highest(), tmp_path, rules=rules, games=4, max_rules=9)
    assert 0 < made.rule_count <= 9 and "Highest" in str(made)
    assert load(made.guide).guide.game_rules == load_game(rules=rules).changes()


@pytest.mark.slow
def test_the_shipped_guide_beats_the_heuristic():
    assert match(SHIPPED, "heuristic", games=2000, seed=1).win_rate.low > 0.55
