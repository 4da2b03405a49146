"""Kingdom War's agents, training, reports and commands."""

import csv
import io
import json
import pickle
import shutil
import string

import numpy as np
import pytest

from duwang_agents import load
from duwang_app.games.kingdom_war.terminal import _Terminal
from duwang_app.locales import book
from duwang_env import InputError
from duwang_env.kingdom_war_v0 import Content, Game, Options, replay
from duwang_training.games.kingdom_war.event_counts import Census
from duwang_training.kingdom_war import Settings, balance, match, train
from helpers import FIXTURES, as_batch, duwang
from scenes import CONTENT, Scene
from war_games import finished, random_game

STORED = FIXTURES / "kingdom-war"
WAR = ("--game", "kingdom-war")
SMALL = Settings(
    games=8, rollout_steps=16, minibatch=64, width=8, evaluations=1, evaluation_deals=4
)
SHORT = Options(seats=3, max_turns=12)


@pytest.mark.parametrize("seats", [3, 6])
def test_the_heuristic_wins_twice_as_often_as_random(seats):
    result = match("heuristic", "random", games=8 * seats, options=Options(seats=seats), workers=1)
    assert result.ratio.value >= 2 and result.lead.low > 0


def heuristic_plays(scene):
    agent = load("heuristic", game="kingdom-war", content=CONTENT)
    while scene.asked != "done":
        scene.game.play(agent.act(*as_batch(scene.game))[0])
    return scene


@pytest.mark.parametrize(("hp", "given"), [(1, ["dodge"]), (2, [])])
def test_the_heuristic_gives_an_ally_only_what_it_would_discard(hp, given):
    scene = heuristic_plays(Scene("wei shu wei wu").hp(hp).hands("H2_dodge D3_dodge").play())
    assert scene.hand(2) == given and scene.sizes[1::2] == [0, 0]


@pytest.mark.parametrize(("table", "drawn"), [({}, 2), ({"D": "flip"}, 0)])
def test_the_heuristic_commands_an_ally_only_to_its_good(table, drawn):
    scene = Scene("sun_quan shu wu wei", command_table=table).hands("D9_dodge")
    assert heuristic_plays(scene.play()).sizes[2] == drawn and not scene[2].face_down


def test_a_match_does_not_depend_on_its_workers(tmp_path, monkeypatch):
    results = []
    for workers in (1, 2):
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / str(workers)))
        results.append(match("random", "random", games=48, options=SHORT, workers=workers))
    assert results[0] == results[1]


def test_an_agent_that_moves_illegally_forfeits():
    class Stubborn:
        def act(self, observations, action_masks):
            return action_masks.argmin(axis=1)

    result = match(Stubborn(), "random", games=6, options=SHORT)
    assert result.mean_reward.value == -1 and result.conduct[0].forfeits == 6
    assert "Stubborn forfeited 6 games, first because it played" in str(result)


def test_training_repeats_from_a_seed_resumes_and_plays(tmp_path):
    def weights(result):
        return load(result.checkpoint, game="kingdom-war").weights["first.weight"]

    run = {"steps": 256, "seed": 1, "options": SHORT, "settings": SMALL}
    first, second = (train(tmp_path / name, **run) for name in "ab")
    assert np.array_equal(before := weights(first), weights(second))
    resumed = train(tmp_path / "a", steps=512, resume=True)
    assert resumed.steps == 512 and not np.array_equal(weights(resumed), before)
    assert match(tmp_path / "a", "random", games=6, options=SHORT, workers=1).games == 6


def test_the_stored_checkpoint_resumes(tmp_path):
    shutil.copy(STORED / "checkpoint-1.safetensors", tmp_path / "checkpoint.safetensors")
    result = train(tmp_path, steps=128, resume=True)
    assert (result.steps, result.options) == (128, SHORT)


def test_a_checkpoint_fits_only_its_own_game_and_content():
    stored = STORED / "checkpoint-1.safetensors"
    game = Game(seed=0)
    odds = load(stored, game="kingdom-war").probabilities(*as_batch(game))[0]
    assert np.array_equal(odds > 0, game.observe(game.player)["action_mask"])
    other = Content.standard().extended(STORED / "content-1.toml")
    hints = {"--game kingdom-war": {}, "--content": {"game": "kingdom-war", "content": other}}
    for hint, wrong in hints.items():
        with pytest.raises(InputError, match=f"kingdom_war_v0.*{hint}"):
            load(stored, **wrong)
    with pytest.raises(InputError, match="kingdom-war agent"):
        load("champion", game="kingdom-war")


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


def test_the_commands_take_the_game(tmp_path):
    table = (*WAR, "--seats", 3, "--set", "max_turns=12", "--json")
    small = [f"--setting={name}={value}" for name, value in vars(SMALL).items()]
    commands = {
        "training": ("train", "--steps", 128, "--out", tmp_path / "run", *small),
        "match": ("match", tmp_path / "run", "heuristic", "--games", 6),
        "balance": ("balance", "--games", 4, "--workers", 1, "--out", tmp_path / "report"),
    }
    for name, command in commands.items():
        code, out, err = duwang(*command, *table)
        assert code == 0, err
        result = json.loads(out)
        assert result["format"] == f"kingdom-war-{name}/1" and result["options"]["seats"] == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("match", "random", "random", "--seats", 4), "add --game kingdom-war"),
        (("match", "random", "random", *WAR, "--seats", 2), "seats"),
        (("match", "random", "random", *WAR, "--games", 100), "multiple of 6"),
        (("match", "random", "random", *WAR, "--cut-luck"), "works for duwang, but not"),
        (("balance", "--draft", "agent"), "add --game kingdom-war"),
        (("balance", *WAR, "--draft", "best"), "draft"),
        (("match", "random", "random", *WAR, "--seats", 4, "--set", "seats=5"), "disagree"),
        (("match", "random", "random", "--rules", STORED / "options-1.toml"), "--game kingdom-war"),
        (
            ("play", "math:pow", *WAR, "--terminal", "--seat", 1),
            "a move by math:pow failed: it raised",
        ),
        (("play", *WAR), "add --terminal"),
        (("replay", STORED / "record-1.json", "--seats", 5), "4 seats, not 5"),
        (("replay", STORED / "record-1.json", "--viewer", 4), "--viewer"),
    ],
)
def test_a_bad_command_names_its_cause(arguments, cause):
    code, _, err = duwang(*arguments)
    assert code == 2 and cause in err


@pytest.mark.parametrize(("language", "word"), [("en", "Turn 1"), ("zh", "回合")])
def test_any_game_can_be_told_to_any_viewer(language, word, tmp_path):
    for seed in range(12):
        (path := tmp_path / f"{seed}.json").write_text(json.dumps(finished(seed).record()))
        viewer = ("referee", "spectator", 1)[seed % 3]
        code, out, err = duwang("replay", path, *WAR, "--lang", language, "--viewer", viewer)
        assert code == 0 and word in out and "{" not in out, err


@pytest.mark.parametrize(("language", "seed"), [("en", 1), ("zh", 2), ("en", 3), ("zh", 4)])
def test_a_person_can_finish_a_game_at_the_terminal(language, seed, tmp_path, monkeypatch):
    typed = "nonsense\nh\nt\n" + "2\n1\n3\n2\n0\n4\n5\n" * 2000
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    record = tmp_path / "game.json"
    options = ("--seats", 2 + seed, "--seed", seed, "--lang", language, "--out", record)
    code, out, err = duwang("play", "--terminal", *WAR, *options)
    assert code == 0 and "{" not in out, err
    assert replay(record).game.outcome


def test_both_languages_have_the_same_phrases_and_explain_everything():
    def blanks(phrase):
        return {name for _, name, _, _ in string.Formatter().parse(str(phrase)) if name}

    english, chinese = (book(language, "kingdom_war") for language in ("en", "zh"))
    for section in english.keys() - {"name"}:
        assert {key: blanks(each) for key, each in english[section].items()} == {
            key: blanks(each) for key, each in chinese[section].items()
        }
    content = Content.standard()
    assert english["text"].keys() >= {*content.kinds, *(each.name for each in content.generals)}


def test_a_pickled_heuristic_plays_the_same():
    agent = load("heuristic", game="kingdom-war")
    twin = pickle.loads(pickle.dumps(agent))
    for game in random_game(0, SHORT):
        if not game.outcome:
            assert twin.act(*as_batch(game)) == agent.act(*as_batch(game))


def test_in_last_stand_a_peach_is_offered_as_wine(monkeypatch, capsys):
    scene = Scene("wei shu wu").hands("peach")
    scene.table.last_stand = True
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n"))
    _Terminal(scene.play().game, 0, "en", None).ask()
    assert "Peach → Wine" in capsys.readouterr().out


@pytest.mark.parametrize("typed", ["3", "Seat 3"])
def test_a_seat_is_picked_by_its_own_number_or_name(typed, monkeypatch, capsys):
    scene = Scene("wei shu wu qun").hands("slash").play("slash")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"2\n{typed}\n"))
    _Terminal(scene.game, 0, "en", None).ask()
    shown = capsys.readouterr().out
    assert scene.hps == [4, 4, 4, 3] and "not one of the options" in shown and "p pass" not in shown


def test_a_recruit_counts_for_the_faction_that_it_joined():
    games = map(finished, range(3, 3000, 6))
    game = next(g for g in games if any(each.kind == "join" for each in g.events("referee")))
    counts = Census().close(game)
    assert counts["seats.faction.careerist"] == sum(
        counts[f"seats.kind.{kind}"]
        for kind in ("recruit", "careerist_general", "ordinary_careerist")
    )
