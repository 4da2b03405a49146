"""Exported agents, run by ONNX Runtime itself, and as agents again."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings

from bots import program
from duwang_agents import checkpoints, load, onnx_files, program_agent
from duwang_agents.duwang import onnx_export as duwang_onnx
from duwang_agents.duwang.network import features, graph_features
from duwang_agents.duwang.network.moves import MOVE_OF, MOVES
from duwang_agents.loading import packed_agent
from duwang_agents.origins import game_for, mismatches
from duwang_agents.players import players_of
from duwang_agents.tracing import Graph
from duwang_env import InputError, load_game
from duwang_env.core.spec import NO_MOVER
from duwang_env.duwang_v0 import OBSERVATION_SLICES, Rules
from duwang_training import exploit, export, match
from duwang_training import onnx_export as export_tool
from helpers import FIGHTERS, FIXTURES, ROOT, duwang, random_actions, rule_sets, seeds

HOUSE = {"king_blocks": True, "king_as_heavy": True, "finisher_per_hit": 1, "fatigue_from": 9}
SAMPLE = FIXTURES / "agent-1.onnx"


def positions(game, seed=1, games=16, moves=60):
    batch, rows, random = game.batch(games), np.arange(games), np.random.default_rng(seed)
    batch.deal(rows, seed)
    found = []
    while len(found) < moves and len(rows := rows[batch.movers(rows) != NO_MOVER]):
        found.append(batch.observe(rows))
        batch.play(rows, random_actions(found[-1][1], random))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def graph_features_of(seen, rules, told):
    graph = Graph()
    traced = graph_features.features(graph.input("seen", seen[:1]), rules, told, graph.backend)
    return session(graph.model({"out": traced})).run(None, {"seen": seen})[0]


@settings(max_examples=12)
@given(rule_sets, seeds)
def test_the_graph_gives_the_compiled_features_under_any_rules(rules, seed):
    seen = positions(load_game(rules=rules), seed, games=6)[0]
    # Play seldom deals the long runs, so half of the hands are made up.
    random, hands = np.random.default_rng(seed), seen[::2, OBSERVATION_SLICES["hand"]]
    hands[:] = random.random(hands.shape) < random.random((len(hands), 1))
    for told in (True, False):
        expected = features.features(seen, rules, told)
        np.testing.assert_allclose(graph_features_of(seen, rules, told), expected, atol=1e-5)


def without_ties(network, seen, masks):
    """Between moves that are equally likely, rounding decides what a greedy agent plays."""
    odds = load(network).probabilities(seen, masks).astype(float) @ np.eye(MOVES)[MOVE_OF]
    odds = np.sort(odds, axis=1)
    clear = ((odds[:, :-1] < 0.999 * odds[:, 1:]) | (odds[:, :-1] == 0)).all(axis=1)
    assert clear.mean() > 0.5
    return seen[clear], masks[clear]


def check_agreement(name, game, file):
    result, agent = export(name, file, game=game), load(name, game=game).exact()
    onnx.checker.check_model(file, full_check=True)
    names = [each.name for each in onnx.load(file).graph.node if each.op_type != "Identity"]
    assert len(set(names)) == len(names)  # or ONNX Runtime 1.20 refuses it
    runtime, (seen, masks) = session(file), positions(game, games=4 if game.seats > 2 else 16)
    for size in (1, 4, 7, len(seen)):  # 4 is also the number of suits
        some = seen[-size:], masks[-size:]
        feed = dict(zip(("observation", "action_mask"), some, strict=True))
        odds, value = runtime.run(["probabilities", "value"], feed)
        np.testing.assert_allclose(odds, agent.probabilities(*some), atol=1e-4, rtol=0, strict=True)
        np.testing.assert_allclose(value, agent.value(some[0]), atol=1e-4, rtol=0)
        assert not odds[some[1] == 0].any() and value.shape == (size,)
    assert result.largest_difference < 1e-4 and result.size == file.stat().st_size
    for size in (0, 2):
        empty = runtime.run(None, {"observation": seen[:size], "action_mask": 0 * masks[:size]})[0]
        assert empty.shape == (size, masks.shape[1]) and not empty.any()
    np.testing.assert_allclose(load(file, game=game).value(seen), agent.value(seen), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("master", {}),
        ("master", HOUSE | {"start_hp": 9, "max_turns": 15}),
        ("master", FIGHTERS),
        ("champion", {}),
        ("novice", Rules.load(ROOT / "examples" / "miniature.toml")),
        (str(FIXTURES / "checkpoint-1.safetensors"), {}),
    ],
)
def test_a_duwang_network_agrees_with_its_file(name, rules, tmp_path):
    check_agreement(name, load_game(rules=rules), tmp_path / "agent.onnx")


@pytest.mark.parametrize(
    ("name", "network"), [("novice+greedy", "novice"), ("level1", "novice"), ("level5", "master")]
)
def test_a_greedy_agent_or_a_level_agrees_with_its_file(name, network, tmp_path):
    twin = load(export(name, tmp_path / "agent.onnx").file)
    seen = without_ties("novice", *positions(load_game()))
    expected = load(name).exact().probabilities(*seen)
    np.testing.assert_allclose(twin.probabilities(*seen), expected, atol=1e-4)
    np.testing.assert_allclose(twin.value(seen[0]), load(network).value(seen[0]), atol=1e-4)


def test_a_kingdom_war_network_agrees_with_its_file(tmp_path):
    name = FIXTURES / "kingdom-war" / "checkpoint-1.safetensors"
    check_agreement(name, load_game("kingdom-war"), tmp_path / "agent.onnx")


def random_checkpoint(game, path):
    random, weights = np.random.default_rng(0), {}
    for name, size in players_of(game).architecture.sizes({"width": 8, "depth": 1}).items():
        for part, shape in (("weight", size), ("bias", size[:1])):
            weights[f"{name}.{part}"] = random.normal(0, 0.4, shape).astype(np.float32)
    checkpoints.save(checkpoints.Checkpoint(game.layout, weights, game.setup()), path)
    return path


@pytest.mark.parametrize("greedy", ["", "+greedy"])
@pytest.mark.parametrize("game", ["openspiel:leduc_poker", "pettingzoo.classic.tictactoe_v3:env"])
def test_another_games_network_agrees_with_its_file(game, greedy, tmp_path):
    path = random_checkpoint(spec := load_game(game), tmp_path / "mine.safetensors")
    check_agreement(f"{path}{greedy}", spec, tmp_path / "agent.onnx")


@pytest.fixture(scope="module")
def champion(tmp_path_factory):
    return export("champion", tmp_path_factory.mktemp("export") / "champion.ONNX").file


def test_the_file_plays_as_the_agent_did(champion):
    def outcome(name):
        result = match(name, "novice", games=10, workers=1)
        return result.win_rate, result.conduct

    assert outcome(champion) == outcome("champion")
    agent, seen = load(champion), positions(load_game(), moves=40)
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert np.array_equal(twin.probabilities(*seen), agent.probabilities(*seen))


def test_the_file_is_measured_exactly(tmp_path):
    game = load_game("openspiel:kuhn_poker")
    path = random_checkpoint(game, tmp_path / "mine.safetensors")
    names = path, export(path, tmp_path / "mine.onnx", game=game).file
    ours, theirs = (exploit(each, exact=True, game=game).exploitability for each in names)
    assert theirs == pytest.approx(ours, abs=1e-5)


def test_a_loaded_agent_is_exported_for_the_rules_given_and_left_as_it_was(tmp_path):
    agent, game = load("master"), load_game(rules=HOUSE)
    seen = positions(game, moves=2)
    before, file = agent.probabilities(*seen), export(agent, tmp_path / "a.onnx", rules=HOUSE).file
    expected = load("master", game=game).exact().probabilities(*seen)
    np.testing.assert_allclose(load(file, game=game).probabilities(*seen), expected, atol=1e-4)
    assert np.array_equal(agent.probabilities(*seen), before)


@pytest.mark.parametrize(
    ("game", "own", "other"),
    [("duwang", {"start_hp": 9}, {}), ("openspiel:nim", {"is_misere": False}, {})],
)
def test_a_file_brings_its_rules_and_plays_under_no_others(game, own, other, tmp_path):
    spec = load_game(game, rules=own)
    name = "master" if game == "duwang" else random_checkpoint(spec, tmp_path / "a.safetensors")
    file = export(name, tmp_path / "a.onnx", game=spec).file
    assert game_for([file]) == spec and not mismatches([file], spec)
    with pytest.raises(InputError, match=f"exported under other rules .{next(iter(own))} is"):
        match(file, "random", game=game, rules=other)
    with pytest.raises(InputError, match="exported under other rules"):
        load(file).reset(spec.with_rules(other).rules, 0)


def test_a_file_remembers_that_its_network_never_met_its_rules(tmp_path):
    result = export("novice", tmp_path / "a.onnx", rules={"start_hp": 9})
    reason = "was not made for these rules: start_hp is 9, and it met 20"
    assert result.mismatches == (f"novice {reason}",) and str(result).count(reason) == 1
    assert mismatches([result.file], result.game) == [f"{result.file} {reason}"]


def test_a_file_that_does_not_hold_its_rules_plays_and_says_so(tmp_path):
    game = load_game("openspiel:kuhn_poker")
    model = onnx.load(export(random_checkpoint(game, tmp_path / "a"), tmp_path / "a.onnx").file)
    stored = {"format": "duwang-onnx/1", "environment": game.layout, "rules": None}
    onnx.helper.set_model_props(model, {"duwang": json.dumps(stored)})
    onnx.save(model, file := tmp_path / "b.onnx")
    assert game_for([file]) == game and "does not say which rules" in mismatches([file], game)[0]
    seen = positions(game)
    assert np.array_equal(*(load(f).probabilities(*seen) for f in (file, tmp_path / "a.onnx")))


def test_a_damaged_file_is_refused(champion, tmp_path):
    good, path = champion.read_bytes(), tmp_path / "bad.onnx"
    causes = set()
    for start in range(0, len(good), len(good) // 12):
        end = min(start + 2**16, len(good))
        path.write_bytes(good[:start] + bytes(end - start) + good[end:])
        with pytest.raises(InputError, match="damaged") as refusal:
            load(path)
        causes.add("checksum" in str(refusal.value))
    assert causes == {True, False}  # zeros within one layer's weights leave a valid model


def test_a_file_that_fails_its_check_is_not_written(tmp_path, monkeypatch):
    right = duwang_onnx.softmax
    monkeypatch.setattr(duwang_onnx, "softmax", lambda logits, *rest: right(0 - logits, *rest))
    for name in ("novice", "novice+greedy"):
        with pytest.raises(InputError, match="was not written"):
            export(name, tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


def test_two_exports_to_one_name_are_both_kept_and_rightly_named(tmp_path, monkeypatch):
    path, check, results = tmp_path / "a.onnx", export_tool._gaps, []

    def overtaken(*arguments):
        monkeypatch.undo()
        results.append(export("novice", path))
        return check(*arguments)

    monkeypatch.setattr(export_tool, "_gaps", overtaken)
    results.append(export("adept", path))
    for result in results:
        assert f"{result.agent} to {result.file} " in str(result)
        assert onnx_files.description_of(onnx.load(result.file))["agent"] == result.agent


def test_the_command_reports_and_never_overwrites(tmp_path):
    command = ["export", "novice", "--out", tmp_path / "new" / "斗王.onnx", "--set", "start_hp=5"]
    code, out, _ = duwang(*command, "--json")
    result, content = json.loads(out), command[3].read_bytes()
    assert code == 0 and result["rules"]["start_hp"] == 5 and result["size"] == len(content)
    code, _, error = duwang(*command)
    assert code == 2 and "already exists" in error and command[3].read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["heuristic"], "only a plain network"),
        (["random"], "only a plain network"),
        (["level10"], "only a plain network"),
        (["heuristic", "--game", "kingdom-war"], "only a plain network"),
        (["helpers:FirstLegal"], "only a plain network"),
        ([SAMPLE], "only a plain network"),
        (["novice", "--out", "agent.bin"], "must end in .onnx"),
    ],
)
def test_what_cannot_be_exported_gets_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, _, error = duwang("export", *arguments)
    assert code == 2 and cause in error and len(error.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_the_stored_sample_still_plays():
    seen, source = positions(load_game(), moves=10), load(FIXTURES / "checkpoint-1.safetensors")
    expected = source.probabilities(*seen)
    np.testing.assert_allclose(load(SAMPLE).probabilities(*seen), expected, atol=1e-4)


def test_a_file_that_does_not_fit_is_refused(tmp_path):
    def refused(cause, content, name="{}", **game):
        (path := tmp_path / "bad.onnx").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load(name.format(path), **game)

    good = SAMPLE.read_bytes()
    for content in (b"", b"hello", good[: len(good) // 2]):
        refused("damaged, or is not an ONNX model", content)
    refused("it is for --game duwang", good, game="kingdom-war")
    refused("a newer release", good.replace(b"duwang-onnx/1", b"duwang-onnx/2"))
    refused("description is damaged", good.replace(b'{"format', b'["format'))
    refused("goes from observation and action_mask", good.replace(b"action_mask", b"legal_moves"))
    refused("greedy needs a checkpoint", good, "{}+greedy")
    with pytest.raises(InputError, match="cannot read"):
        load(tmp_path / "missing.onnx")
    assert "is exported, and this needs a checkpoint" in duwang("play", "--coach", SAMPLE)[2]


def test_anybodys_model_plays_if_it_fits_and_gives_odds(tmp_path):
    def written(scale, width=360):
        graph, path = Graph(), tmp_path / f"{scale}-{width}.onnx"
        seen = graph.input("observation", np.zeros((1, width), np.float32))
        mask = graph.input("action_mask", np.ones((1, 55), np.bool_))
        path.write_bytes(graph.model({"probabilities": mask * scale, "value": seen[:, :1]}))
        return path

    seen = positions(load_game(), moves=3)
    uniform = load("random").probabilities(*seen)
    np.testing.assert_allclose(load(written(3)).probabilities(*seen), uniform, atol=1e-6)
    for scale in (0, -1, np.nan):
        with pytest.raises(InputError, match="no valid probabilities"):
            match(written(scale), "random")
    with pytest.raises(InputError, match=r"needs \['batch', 360\]"):
        load(written(1, 100))


def anybodys(weights, batch="n"):
    """A model whose odds are the observation times `weights`."""
    graph = Graph()
    seen = graph.input("observation", np.zeros((1, 360), np.float32))
    graph.input("action_mask", np.ones((1, 55), np.int8))
    content = graph.model({"probabilities": seen @ weights, "value": seen.sum(1)})
    model = onnx.load_model_from_string(content)
    for each in [*model.graph.input, *model.graph.output] if batch != "n" else ():
        each.type.tensor_type.shape.dim[0].dim_value = batch
    return model


def plays_by(agent, weights):
    seen, masks = (each[:10] for each in positions(load_game(), moves=1))
    odds = seen @ weights * masks
    found = agent.probabilities(seen, masks), agent.value(seen)
    return np.allclose(found[0], odds / odds.sum(1)[:, None]) and np.allclose(found[1], seen.sum(1))


@pytest.mark.parametrize("batch", [1, 4])
def test_a_model_with_a_fixed_batch_plays(batch, tmp_path):
    weights = np.random.default_rng(0).random((360, 55))
    onnx.save(anybodys(weights, batch), tmp_path / "a.onnx")
    assert plays_by(load(tmp_path / "a.onnx"), weights)


def test_weights_beside_a_model_are_read_afresh_and_travel_with_it(tmp_path):
    game, path, data = load_game(), tmp_path / "a.onnx", tmp_path / "weights.bin"
    first, second = np.random.default_rng(0).random((2, 360, 55), np.float32)
    onnx.save(anybodys(first), path, save_as_external_data=True, location=data.name)
    packed = packed_agent(path, game)
    data.write_bytes(second.tobytes())
    assert plays_by(load(path), second) and packed_agent(path, game) != packed
    data.unlink()
    assert plays_by(packed.open(game), first)
    with pytest.raises(InputError, match=r"weights beside .*weights\.bin"):
        load(path)


@pytest.mark.slow
def test_the_manual_and_we_turn_telemetry_off_before_the_runtime_starts():
    page = (ROOT / "docs" / "other-languages.md").read_text("utf-8")
    example = page.split("```python")[1].split("```")[0]
    watch = """
import os, sys
del os.environ["ORT_DISABLE_TELEMETRY"]
class Watch:
    def find_spec(self, name, *_):
        importing = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"
        if name == "onnxruntime" and importing:  # it ends here, so that nothing could be sent
            os._exit(7 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 8)
sys.meta_path.insert(0, Watch())
"""
    for code in (example, f"import duwang_agents; duwang_agents.load({str(SAMPLE)!r})"):
        assert subprocess.run([sys.executable, "-c", watch + code]).returncode == 7


@pytest.mark.slow
def test_the_javascript_example_plays_the_file(tmp_path, monkeypatch):
    bot = ROOT / "examples" / "javascript" / "bot.mjs"
    assert bot.with_name("node_modules").is_dir(), "run: make node"
    monkeypatch.setattr(program_agent, "MOVE_SECONDS", 300)
    files = [export(f"master{how}", tmp_path / f"{how}a.onnx").file for how in ("", "+greedy")]
    agent, greedy = (program("node", bot, each) for each in files)
    played = match(agent, "random", games=20)
    assert played.conduct[0].forfeits == 0 and played.win_rate.value > 0.75
    # Its greedy moves are the network's, apart from how it picks among equals.
    seen, masks = positions(load_game(), moves=30)
    odds = load("master").exact().probabilities(seen, masks)
    by_move = odds @ (MOVE_OF[:, None] == MOVE_OF)
    chosen = by_move[np.arange(len(seen)), load(greedy).act(seen, masks)]
    np.testing.assert_allclose(chosen, by_move.max(axis=1), atol=1e-4)
