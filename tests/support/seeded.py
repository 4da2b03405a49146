"""Seeded results that no change may move by accident. Run this file to record them."""

import hashlib
import json
import os
import random
import tempfile
from pathlib import Path

import duwang_training
from duwang_env import kingdom_war_v0
from duwang_env.duwang_v0 import Rules
from duwang_training import kingdom_war
from helpers import FIXTURES

RECORDED = FIXTURES / "seeded.json"
RATES = ("games", "win_rate", "win_rate_as_first", "first_player_win_rate", "truncation_rate")


def picked(data, names):
    return {name: data[name] for name in names}


def duwang_match(folder):
    short = Rules(start_hp=6, max_turns=8)
    matches = {
        "plain": duwang_training.match("random", "heuristic", games=5000, seed=3, rules=short),
        "network": duwang_training.match("novice", "heuristic", games=200, seed=4),
        "sprt": duwang_training.match("heuristic", "random", sprt=True, seed=5),
        "search": duwang_training.match("search@8", "random", games=8, seed=6, rules=short),
    }
    found = {name: picked(each.to_dict(), RATES) for name, each in matches.items()}
    luck = duwang_training.match("novice", "heuristic", games=20, cut_luck=True, rules=short)
    return found | {"luck": luck.to_dict()["luck_free"]}


def duwang_tournament(folder):
    result = duwang_training.tournament("random", "novice", out=folder, games=600, workers=1)
    return {
        "pairings": [picked(each, RATES) for each in result.to_dict()["pairings"]],
        "ratings": {each.agent: each.rating.value for each in result.standings},
    }


def duwang_lab(folder):
    sizes = {"seeds": 2, "steps": 0, "games": 16, "workers": 1}
    result = duwang_training.balance(folder, rules=Rules(start_hp=8), start="novice", **sizes)
    return {name: each and each.value for name, each in result.figures.items()}


def kingdom_war_replays(folder):
    digests = {}
    for seats in range(3, 9):
        game = kingdom_war_v0.Game(kingdom_war_v0.Options(seats=seats), seed=seats)
        moves, digest = random.Random(seats), hashlib.sha256()
        while game.player is not None:
            digest.update(game.observe(game.player)["observation"].tobytes())
            game.play(game.legal[int(moves.random() * len(game.legal))])
        record = kingdom_war_v0.replay(game.record()).game.record()
        digests[f"{seats} seats"] = f"{record['checksum']} {digest.hexdigest()[:16]}"
    return digests


def kingdom_war_match(folder):
    options = kingdom_war_v0.Options(seats=4)
    result = kingdom_war.match("heuristic", "heuristic", games=32, options=options, workers=1)
    return picked(result.to_dict(), ("win_rate", "baseline", "by_seat", "no_winner"))


RESULTS = (duwang_match, duwang_tournament, duwang_lab, kingdom_war_replays, kingdom_war_match)


def leaves(tree, path=""):
    if isinstance(tree, dict | list):
        for name, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(branch, f"{path}.{name}".lstrip("."))
    else:
        yield path, tree


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DUWANG_CACHE"] = scratch
        found = {f.__name__: dict(leaves(f(Path(scratch, f.__name__)))) for f in RESULTS}
    RECORDED.write_text(json.dumps(found, indent=0) + "\n")
