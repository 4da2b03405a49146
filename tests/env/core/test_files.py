"""Records and rules files."""

import json
import os
import tomllib
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from duwang_env import InputError
from duwang_env.core import files
from duwang_env.duwang_v0 import Rules, replay
from helpers import FIXTURES

FIRST, SECOND = FIXTURES / "example-turns-01-10.json", FIXTURES / "example-turns-11-13.json"


@pytest.mark.parametrize(("path", "checkpoints", "hp"), [(FIRST, 10, (4, 10)), (SECOND, 3, (4, 0))])
def test_the_authors_game_replays_exactly(path, checkpoints, hp):
    replayed, written = replay(path), json.loads(path.read_text())
    assert (replayed.checkpoints, replayed.game.view("referee").hp) == (checkpoints, hp)
    assert replayed.game.record() == {
        key: value for key, value in written.items() if key not in ("title", "checkpoints")
    }


def test_narration_tells_the_game_and_keeps_a_viewers_secrets():
    replayed = replay(SECOND)
    assert "player_1 drew ♥6 ♦6 ♥7" in replayed.narration()
    assert replayed.narration().endswith("player_0 won by a knockout, with 4 HP left.")
    told = replayed.narration(0)
    assert "player_1 drew 3 from the pile" in told and "player_0 hit for 2, in rage" in told
    for card in ("♦K", "♥3", "♠K", "♣Q", "♥J"):  # never played
        assert card in replayed.narration() and card not in told


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda r: r["moves"].__setitem__(2, "CK"), "move 3: CK .* legal: S3"),
        (lambda r: r["moves"].__setitem__(2, "X9"), "move 3: 'X9' is not a card"),
        (lambda r: r["draws"].__setitem__(1, "S4"), "draw 2 is S4"),
        (lambda r: r["draws"].pop(), "move 55: .* lists only 50"),
        (lambda r: r["draws"].append("SA"), "draw only 51"),
        (lambda r: r["checkpoints"][1].update(hp=[18, 20]), r"move 6: .* hp is \(18, 20\)"),
        (lambda r: r["checkpoints"][1].update(pile=1), "pile is 1, but it is 38"),
        (lambda r: r["checkpoints"][1].update(hand_sizes=[1, 1]), "hand_sizes"),
        (lambda r: r["checkpoints"][1].update(after_moves=99), "after 99 moves"),
        (lambda r: r.update(format="duwang-record/3"), "newer release"),
        (lambda r: r.pop("format"), "format"),
        (lambda r: r.pop("moves"), "missing .*moves"),
        (lambda r: r.update(titel="x"), "nearest known one is 'title'"),
        (lambda r: r.update(rules={"potion_heel": 1}), "nearest known one is 'potion_heal'"),
        (lambda r: r.update(moves="S4"), "moves"),
    ],
)
def test_a_damaged_record_names_its_fault(damage, cause):
    record = json.loads(FIRST.read_text())
    damage(record)
    with pytest.raises(InputError, match=cause):
        replay(record)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "\n# 血瓶\npotion_heal\xa0= 3\n\nmixed_chains = false\n",
        '\n{"format": "duwang-rules/1",\n"potion_heal": 3.0, "mixed_chains": "false"}\n\n',
    ],
)
def test_a_rules_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline, text):
    path = tmp_path / "rules.txt"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    assert Rules.load(path) == Rules(potion_heal=3, mixed_chains=False)


def test_the_stored_rules_format_still_opens():
    assert Rules.load(FIXTURES / "rules-1.toml") == Rules(potion_heal=3, mixed_chains=False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"potion_heal = 100", "potion_heal must be a whole number from 0 to 99, not 100"),
        (b"potion_heal = 2.5", "potion_heal .* not 2.5"),
        (b"potion_heal = true", "potion_heal .* not True"),
        (b"trim_to = 11", r"trim_to \(11\) must not exceed hand_limit \(10\)"),
        (b" \n", "is empty"),
        (b"potion_heal = ", "not valid TOML"),
        (b'{"potion_heal": 1, "potion_heal": 2}', "given twice"),
        (b'{"a": ' + b"[" * 100_000, "not valid JSON"),
        (b"a" + b".a" * 10**6 + b" = 1", "at most 64 parts"),
        (b'["a"' + b' . "a"' * 10**5 + b"]", "at most 64 parts"),
        (b"potion_heal = 0x" + b"f" * 9000, "potion_heal .* thousands of digits"),
        ("\n\n# 规则".encode("gbk"), "line 3 is not UTF-8 text; save the file as UTF-8"),
        ("potion_heal = 3".encode("utf-16")[:-1], "not UTF-16"),
        (b"\x89PNG\xff\x00\x00", "UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_rules_file_names_its_fault(tmp_path, content, cause):
    path = tmp_path / "mine.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        Rules.load(path)


def test_huge_and_missing_files_are_refused(tmp_path):
    (tmp_path / "huge").write_bytes(b" " * (files.MAX_BYTES + 1))
    for name, cause in [("huge", "16 MiB"), ("absent", "No such file"), (".", "directory")]:
        with pytest.raises(InputError, match=cause):
            replay(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "result.json"
    path.write_text("old")
    monkeypatch.setattr(files.os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        files.write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_a_no_break_space_is_kept_in_a_string_and_is_a_space_outside(tmp_path, quote):
    text = f"# it's\na\xa0=\xa0{quote}x\xa0#\xa0y{quote}\xa0# \"\nb\xa0= 1"
    (path := tmp_path / "file.toml").write_text(text, encoding="utf-8")
    assert files.read_mapping(path) == {"a": "x\xa0#\xa0y", "b": 1}


@given(
    st.sampled_from(['"', "'", '"""', "'''"]),
    st.lists(st.sampled_from(['"', "'", '\\"', "\\\\", "\\\n", "\n", "#", "\xa0", "." * 70])),
)
def test_valid_toml_reads_as_tomllib_reads_it(tmp_path_factory, quote, parts):
    path = tmp_path_factory.mktemp("toml") / "file.toml"
    for count in range(len(parts) + 1):
        text = f"a = [{quote}{''.join(parts[:count])}{quote}, '\xa0', \"\xa0\"]"
        try:
            expected = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            continue
        path.write_bytes(text.encode())
        assert files.read_mapping(path) == expected


@pytest.mark.parametrize("filler", ["\r", '\\"', '"""\\', "''", ".", "\ufeff"])
def test_a_megabyte_of_one_character_is_no_trouble(tmp_path, filler):
    """Work in the square of this size would take hours."""
    (path := tmp_path / "file.toml").write_bytes(f"a = ({filler * 2**19}".encode())
    with pytest.raises(InputError, match="not valid TOML"):
        files.read_mapping(path)


@pytest.mark.parametrize(("refusals", "content"), [(2, "new"), (3, "old")])
def test_a_write_waits_a_little_for_a_file_that_is_open_on_windows(
    tmp_path, monkeypatch, refusals, content
):
    def replace(source, target):
        if next(tries) < refusals:
            raise PermissionError(13, "Access is denied")
        os.rename(source, target)

    tries, path = iter(range(9)), tmp_path / "result.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(files, "_RENAME_WAITS", (0, 0))
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(InputError, match="denied") if content == "old" else nullcontext():
        files.write_atomically(path, "new")
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == [content]


def test_any_name_that_the_disk_takes_can_be_written_and_others_are_refused(tmp_path):
    files.write_atomically(longest := tmp_path / ("n" * 255), "text")
    for path in (longest / "below-a-file", tmp_path / ("n" * 300), tmp_path / "a\0b"):
        with pytest.raises(InputError, match="cannot write"):
            files.write_atomically(path, "text")
    assert list(tmp_path.iterdir()) == [longest]
