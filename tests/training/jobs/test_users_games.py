"""A worker plays a user's game as it stands in the caller's process."""

import importlib
import pickle
import random
import sys
import textwrap

import numpy as np
import pytest

from duwang_env import load_game
from duwang_env.core.by_value import CodePickler
from duwang_training import match
from examples.pearl_divers import PearlDivers
from toy_games import Heap, Unseeded

SOURCE = """
    import dataclasses
    import functools

    from duwang_env import TurnBasedGame

    PRIZE = 1

    @dataclasses.dataclass(frozen=True)
    class Coin:
        side: int

    @functools.cache
    def coins():
        return Coin(0), Coin(1)

    class Gift(TurnBasedGame):
        moves, reward_range = ("take",), (-9, 9)

        @functools.cached_property
        def prize(self):
            return PRIZE if self.coin in (Coin(0), Coin(1)) else 0

        def start(self): self.coin = self.chance(coins())
        def legal(self): return self.moves
        def play(self, move): self.finish([self.prize, -self.prize])
        def view(self, seat): return {}
"""


def test_a_worker_has_neither_an_edited_file_nor_a_constant_from_before_it_was_set(
    tmp_path, monkeypatch, capfd
):
    (tmp_path / "gift.py").write_text(textwrap.dedent(SOURCE))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "gift", gift := importlib.import_module("gift"))
    gift.PRIZE = 3
    (tmp_path / "gift.py").write_text(textwrap.dedent(SOURCE).replace("PRIZE = 1", "PRIZE = 2.0"))
    result = match("random", "random", game=gift.Gift, games=8, workers=2)
    assert result.first_player_mean_reward.value == 3
    assert "in this process" not in capfd.readouterr().err


@pytest.mark.parametrize("shuffle", [random.shuffle, np.random.shuffle])
def test_a_shared_generator_is_not_copied(shuffle):
    assert pickle.loads(CodePickler().dumps(shuffle)).__self__ is shuffle.__self__


def test_a_game_that_ignores_its_seed_is_not_copied_to_workers():
    assert load_game(Heap).portable and not load_game(Unseeded).portable


@pytest.mark.slow
def test_a_search_under_a_time_limit_is_sent_a_game_that_has_no_module():
    class Local(PearlDivers):
        pass

    options = {"game": Local, "rules": {"target": 3}, "games": 4, "move_timeout": 60}
    assert not any(each.forfeits for each in match("search@8", "random", **options).conduct)
