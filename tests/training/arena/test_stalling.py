import pytest

from duwang_training import match
from timed_game import Timed


@pytest.mark.parametrize(("pays", "stalling"), [("own", False), ("nothing", True)])
def test_a_truncated_game_stalls_only_if_nobody_wins_it(pays, stalling):
    played = match("random", "random", game=Timed, rules={"pays": pays}, games=20, workers=1)
    assert played.truncation_rate.value == 1 and played.stalling is stalling
