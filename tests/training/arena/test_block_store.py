"""A tournament's folder, when it is damaged or its games met a passing fault."""

import json
import shutil

import pytest

from duwang_env import InputError
from duwang_training import match, tournament
from duwang_training.arena import guarded
from duwang_training.arena.answers import failure
from duwang_training.arena.schedule import Schedule
from helpers import FIXTURES, FirstLegal, full_disk

GAMES = {
    "duwang": {"rules": {"start_hp": 4}, "games": 8},
    "kingdom-war": {"rules": {"seats": 3, "max_turns": 3}, "games": 12},
    "openspiel:kuhn_poker": {"games": 8},
}


def figures(result):
    return result.pairings, [(each.rating, each.conduct) for each in result.standings]


@pytest.mark.parametrize(("number", "name"), [(1, "Interrupted"), (2, "Unplayable")])
def test_a_stored_tournament_of_a_users_agent_is_played_again(number, name, tmp_path):
    out = shutil.copytree(FIXTURES / f"tournament-{number}", tmp_path / "run")
    agent = type(name, (), {"act": lambda *_: None})()
    result = tournament(agent, out=out, games=4, resume=True)
    assert result.standings[1].conduct.forfeits == 4


def test_a_finished_tournament_of_the_second_format_gives_its_figures(tmp_path, monkeypatch):
    out = shutil.copytree(FIXTURES / "tournament-2-finished", tmp_path / "run")
    stored = json.loads((out / "tournament.json").read_text())
    monkeypatch.delattr(Schedule, "play_block")
    standings = tournament("random", out=out, games=4, resume=True).to_dict()["standings"]
    for new, old in zip(standings, stored["standings"], strict=True):
        assert new["rating"] == pytest.approx(old["rating"])
        assert new["conduct"].items() >= old["conduct"].items()


def test_games_stored_without_openings_are_not_mixed_with_those_that_have_them(tmp_path):
    out = shutil.copytree(FIXTURES / "tournament-2-no-openings", tmp_path / "run")
    options = {"game": "openspiel:hex", "games": 4, "out": out, "resume": True}
    for moves, blocks in [(0, 1), (None, 2)]:
        tournament("random", "random", opening_moves=moves, **options)
        assert len(list(out.glob("blocks/*"))) == blocks


def test_games_stored_from_another_stream_of_deals_are_kept_and_the_rest_played(tmp_path):
    """Each deal is a fair sample, whichever stream it came from."""
    out = shutil.copytree(FIXTURES / "tournament-2-kuhn", tmp_path / "run")
    stored = (out / "blocks/0-1-128.json").read_text()
    options = {"game": "openspiel:kuhn_poker", "games": 260, "out": out, "resume": True}
    (pairing,) = tournament("random", "random", **options).pairings
    blocks = [json.loads(path.read_text())["returns"] for path in sorted(out.glob("blocks/*"))]
    assert (out / "blocks/0-1-128.json").read_text() == stored
    assert list(map(len, blocks)) == [128, 2]
    total = sum(first[0] + second[1] for block in blocks for first, second in block)
    assert pairing.mean_reward.value == pytest.approx(total / 260)


def test_the_first_format_is_checked_as_far_as_it_can_be(tmp_path, capsys):
    out = shutil.copytree(FIXTURES / "tournament-1", tmp_path / "run")
    agent, block, plan = "random", out / "blocks/0-1-0.json", out / "plan.json"
    plan.write_text(plan.read_text().replace("Interrupted", agent))
    tournament(agent, out=out, games=4, resume=True)
    assert "no checksum" in capsys.readouterr().err
    stored = json.loads(block.read_bytes())
    for points in ([[0, 3], [0, 0]], [[0, 0]], []):
        block.write_bytes(json.dumps(stored | {"half_points": points}).encode())
        with pytest.raises(InputError, match="is damaged"):
            tournament(agent, out=out, games=4, resume=True)


@pytest.mark.parametrize("game", GAMES)
def test_any_damaged_file_is_named_or_made_again(game, tmp_path):
    options = GAMES[game] | {"game": game, "out": tmp_path, "records": "openspiel" not in game}
    whole = tournament("random", "random", workers=1, **options)
    records = sorted(tmp_path.glob("records/*/*"))[:1]
    for path in [*tmp_path.glob("[pt]*.*"), tmp_path / "blocks/0-1-0.json", *records]:
        kept = path.read_bytes()
        for damaged in (None, kept[: len(kept) // 2]):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            if path.name == "plan.json" or (damaged and path.parent.name == "blocks"):
                with pytest.raises(InputError, match=path.name):
                    tournament("random", "random", resume=True, **options)
            else:
                assert figures(tournament("random", "random", resume=True, **options)) == figures(
                    whole
                )
                assert path.read_bytes() == kept if path in records else path.stat().st_size
            path.write_bytes(kept)


def test_an_edited_or_copied_block_is_refused(tmp_path):
    options = GAMES["duwang"] | {"out": tmp_path}
    tournament("random", "novice", **options)
    block, other, _ = sorted(tmp_path.glob("blocks/*"))
    edited = json.loads(block.read_bytes())
    edited["returns"][0][0].reverse()
    for content in (json.dumps(edited).encode(), other.read_bytes()):
        block.write_bytes(content)
        with pytest.raises(InputError, match=f"{block.name} is damaged.*checksum"):
            tournament("random", "novice", resume=True, **options)


@pytest.mark.parametrize("game", GAMES)
def test_a_passing_fault_is_neither_cached_nor_resumed(game, tmp_path, monkeypatch):
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / "cache"))
    options = GAMES[game] | {"game": game, "workers": 1}
    for play in (
        lambda again: match("random", "random", seed=1, **options).conduct[0],
        lambda again: (
            min(
                tournament(
                    "random", "random", out=tmp_path / "run", resume=again, **options
                ).standings,
                key=lambda each: each.number,
            ).conduct
        ),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(guarded, "answer", lambda *_: failure("ran out of memory", 0))
            assert play(False).forfeits
        assert not play(True).forfeits


@pytest.mark.parametrize("room", [100, 400, 3000])  # for no plan, no record, and no report
def test_a_tournament_goes_on_after_a_full_disk(room, tmp_path):
    options = GAMES["duwang"] | {"records": True}
    whole, out = tournament(FirstLegal(), out=tmp_path / "whole", **options), tmp_path / "cut"
    with full_disk(room), pytest.raises(InputError, match="cannot write"):
        tournament(FirstLegal(), out=out, **options)
    resumed = tournament(FirstLegal(), out=out, resume=(out / "plan.json").exists(), **options)
    assert figures(resumed) == figures(whole)
