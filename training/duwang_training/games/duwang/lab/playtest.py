"""The lab's counts for games that were recorded, such as those of a playtest."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import notice
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang_v0 import Game, replay
from duwang_training.games.duwang.lab.tally import PlayTally
from duwang_training.lab.counts import Block, Counts
from duwang_training.lab.matches import endings

_ONLY_ROW = np.zeros(1, np.int64)


def _counted(recorded: Game, spec: DuwangSpec) -> Block:
    record, tally = recorded.record(), PlayTally(1)
    game, batch = Game(spec.rules, draws=record["draws"]), DuwangBatch(1, spec.rules)
    batch.states, batch.logs = game._state, game._log  # the batch is a view of the game
    tally.begin(batch)
    for action in map(action_id, record["moves"]):
        before = batch.snapshot(_ONLY_ROW)
        game.play(action)
        tally.moved(batch, _ONLY_ROW, before, _ONLY_ROW + action)
    return tally.counts | endings(spec, batch.returns(_ONLY_ROW), batch.truncated(_ONLY_ROW))


def recorded(files: Sequence[Path]) -> tuple[DuwangSpec, Counts]:
    """Their game, and the counts of those that were played from the deal to the end."""
    spec, counts, left_out = DuwangSpec(replay(files[0]).game.rules), Counts(), []
    for file in files:
        game = replay(file).game
        if game.rules != spec.rules:
            raise InputError(
                f"{file} and {files[0]} have different rules; give each set of rules a folder"
            )
        if game.outcome and game.outcome.reason != "forfeit" and "position" not in game.record():
            counts.blocks.append(_counted(game, spec))
        else:
            left_out.append(file.name)
    if len(counts) < 2:
        raise InputError(
            f"{files[0].parent} needs at least 2 games that were played from the deal to the end"
        )
    if left_out:
        notice(
            f"{len(left_out):,} of {len(files):,} games were not played from the deal to the end, "
            f"and are left out; the first is {left_out[0]}"
        )
    return spec, counts
