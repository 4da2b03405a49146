"""Rules that are lists and dicts, in a game in plain Python."""

import pytest

from duwang_env import InputError, check_game, load_game
from showdown import Showdown


def test_a_game_may_use_up_a_rule_that_is_left_at_its_default():
    sides = {"elf": 6}

    class Tiring(Showdown):
        moves = ("take", "roll", "sulk")

        def __init__(self, sides=sides):
            super().__init__(sides=sides)

        def play(self, move):
            super().play(move)
            self.sides["elf"] -= 1

    check_game(Tiring)
    assert sides == {"elf": 6} and load_game(Tiring).changes() == {}


def test_text_is_refused_where_the_default_is_a_list():
    with pytest.raises(InputError, match=r'heroes must be like \["elf", "elf"\]'):
        load_game(Showdown, rules={"heroes": "imp,orc"})
