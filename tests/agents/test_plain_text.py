from types import SimpleNamespace

import numpy as np

from duwang_agents import plain_text


def test_a_view_has_a_line_for_each_entry_and_a_grid_for_a_board():
    board = np.zeros((3, 3, 2), np.int8)
    board[0, 1, 0], board[2, 2, 1] = 1, 10
    view = {"hand": ["ace", "two"], "seen": [], "trump": None, "safe": np.True_, "odds": 1 / 3}
    assert plain_text.view_lines(view | {"board": board}) == [
        "hand: ace, two",
        "seen: -",
        "trump: -",
        "safe: yes",
        "odds: 0.333333",
        "board:\n0 1 0\n0 0 0\n0 0 0\n\n 0  0  0\n 0  0  0\n 0  0 10",
    ]
    assert plain_text.change_lines(view, view | {"trump": "ace"}) == ["trump: - → ace"]


def test_every_move_gets_a_name_of_its_own():
    named = plain_text.named_moves({0: "take", 3: "take", 4: "", 7: "go\n north"})
    assert named == {"take #0": 0, "take #3": 3, "#4": 4, "go north": 7}


def test_a_paragraph_is_joined_and_a_list_is_not():
    game = SimpleNamespace(description="Roll or\nbank.\n\nCards:\n- ace\n- two\n")
    assert plain_text.rules_paragraphs(game) == ["Roll or bank.", "Cards:\n- ace\n- two"]
