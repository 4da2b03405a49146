"""Which move a reply chooses."""

import pytest

from duwang_agents.text.replies import move_in

CARDS = ["S4", "H10", "H1", "D9", "pass", "stance"]


def chosen(reply, names=CARDS):
    action = move_in(reply, {name: at for at, name in enumerate(names)})
    return None if action is None else names[action]


@pytest.mark.parametrize(
    "reply",
    [
        "Move: H10",
        "h10",
        " `H10`. ",
        "H10: Attack",
        "- H10",
        "S4 is weak, and I will not pass.\n\nMove: H10",
        "Move: S4\nNo, that loses to D9.\nMove: H10",
        "Move: H10\nS4 would be worse, as their last move: D9.",
        "**Move:** H10",
        "**Move: H10**",
        "Move: **H10** (rather than S4)",
        "### Move:\n\nH10",
        "Move: H10, because S4 is too low",
        "Move: H10 - Attack",
        "Move: play H10",
        'Move: "H10"',
        'Move: Move: "H10"',
        'Answer: "Move: H10"',
        "Move: <H10>",
        "So, my final answer is H10.",
        "S4 is low. Move: H10",
        "Final move: H10\r\n",
        '```json\n{"why": "S4 is low", "move": "H10"}\n```',
        '{\n  "move": "H10",\n  "why": "S4 is low"\n}',
        r"S4 is low, so $\boxed{\text{H10}}$",
        "<answer>H10</answer>",
        "<think>Move: S4</think>H10",
        "Move: S4, perhaps.</think>\nMove: H10",
        "H10\n\nThat is better than S4.",
        "Both S4 and D9 are weak.\nH10",
        "S4 is weak. I will play H10.",
        "不出 S4。\n着法\uff1aH10",
        "着法\uff1a\uff28\uff11\uff10。",
        "S4 太小\uff0c所以着法\uff1aH10\uff08攻击\uff09",
        "S4 太小。我选择 H10。",
    ],
)
def test_an_answer_is_found(reply):
    assert chosen(reply) == "H10"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "I should not play S4.",
        "If I play S4, they block it.",
        "I play S4? No.",
        "S4 is a bad idea",
        "I will pass on answering",
        "Their last move: S4",
        "Opponent's move: S4",
        "Move: S4 or D9",
        "Move: S4, D9",
        "Move: S4, or D9",
        "Move: not S4",
        "Move: S4 would lose",
        "Move: S4\nOr rather:\nMove: C7",
        "Move: S44",
        "Move: passive",
        "Move:",
        "<think>Move: S4",
        "<think>\nMove: S4\n</think>",
        "Legal moves:\n- S4\n- D9\n- pass",
        "I could try:\n- S4: Attack",
        "I will not play this one:\nS4",
        'End with a line that has "Move: " and then its name.',
    ],
)
def test_a_move_that_is_only_mentioned_is_not_chosen(reply):
    assert chosen(reply) is None


ODD = ["1", "-1", "1.5", "10", "1,2", "2", "x(0,1)", "x", "bxc3", "Bxc3", "Nf3+", "Nf3", "*", "[a]"]
ODD += [
    "24/18*",
    "24/18",
    "bid 2",
    "bid",
    "bid: 3",
    "e8=Q#",
    "_",
    "出牌",
    "play",
    "play dead",
    "Move",
]


@pytest.mark.parametrize("form", ["Move: {}", "{}", "Hmm.\nMove: {}.", "Move: `{}`"])
def test_every_name_chooses_its_own_move(form):
    assert [chosen(form.format(name), ODD) for name in ODD] == ODD


def test_a_very_long_reply_is_read():
    for filler in ("S4 ", "\n", "*", "<think", ". ", "\\boxed{", "<move> "):
        assert chosen(filler * 50_000 + "\nMove: H10") == "H10"
