"""The words of Kingdom War's reports, in English and Chinese."""

import html
import re

import pytest

from duwang_env import load_game
from duwang_env.kingdom_war_v0 import Content
from duwang_training import balance
from duwang_training.games.kingdom_war.lab import KingdomWarLab
from helpers import duwang
from war_games import arm_of

SHORT = "--game", "kingdom-war", "--seats", 3, "--set", "max_turns=1", "--workers", 1
# The only Latin words on a Chinese page are those that the reader would type, and proper names.
TYPED = {"seats", "max", "turns", "master", "games", "general", "report", "json", "csv"}


def latin_words(result):
    page = re.sub(r"<(style|head)>.*?</\1>|<[^>]*>", " ", result.report.read_text(), flags=re.S)
    return set(re.findall("[A-Za-z]{2,}", html.unescape(page))) - TYPED - {"Bonferroni", "duwang"}


def test_a_chinese_report_names_its_content_in_chinese(tmp_path):
    general = {"factions": ["jin"], "hp": 4, "skills": [], "chinese": "司马{师}"}
    data = {"kingdoms": {"jin": {"chinese": "晋"}}, "generals": {"sima_shi": general}}
    content = Content.standard().extended(data)
    game = load_game("kingdom-war", rules={"seats": 3, "max_turns": 2}, content=content)
    result = balance(tmp_path, game=game, control={"max_turns": 1}, games=4, lang="zh", workers=1)
    page = result.report.read_text()
    for name in (
        "曹操",
        "司马{师}",
        "晋",
        "墙头草",
        "阴阳鱼标记",
        "鏖战",
        "赠予",
        "围攻",
        "无懈可击",
    ):
        assert name in page
    assert not latin_words(result)


def test_a_worth_is_worded_in_chinese_with_each_skills_name(tmp_path):
    game = load_game("kingdom-war", rules={"seats": 3, "max_turns": 2}, content="classic")
    result = balance(tmp_path, game=game, general="cao_cao", games=18, lang="zh", workers=1)
    assert "曹操的【奸雄】" in str(result) and not latin_words(result)
    [skill] = [each for each in result.findings if each.key.startswith("skill.")]
    assert (
        KingdomWarLab(game).words("en").findings([skill])[0].claim.startswith("Cao Cao's skill J")
    )


@pytest.mark.parametrize(
    ("command", "enough"), [(["balance"], 1200), (["sweep", "markers_once=true"], 800)]
)
def test_a_worth_from_too_few_games_names_the_games_that_would_do(command, enough, tmp_path):
    run = "--general", "zhang_fei", "--games", 6, "--out", tmp_path
    code, out, err = duwang(*command, *SHORT, *run)
    assert code == 0 and f"at least {enough}, with --games" in " ".join(out.split()), err
    arm = arm_of(load_game("kingdom-war"), "zhang_fei", games=enough, roster=command == ["balance"])
    jobs = [each.inputs for each in next(arm.components.measure())]
    assert max(each["deals"][1] for each in jobs if each["general"]) == 400
