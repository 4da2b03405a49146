import json

import pytest

from interface import RECORDED, breaks, interface, parameters


def test_programs_written_for_a_release_keep_working():
    assert breaks(json.loads(RECORDED.read_text()), interface()) == []


def test_nothing_becomes_public_by_accident():
    assert interface() == json.loads(RECORDED.read_text()), (
        "if meant: python tests/support/interface.py"
    )


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        (lambda agent, seed=0, *, rules=None, more=1: 0, []),
        (lambda agent=None, seed=0, *, rules=None: 0, []),
        (lambda agent, seed=0: 0, ["f() lost rules"]),
        (lambda agent, *, seed=0, rules=None: 0, ["f() lost 1:seed"]),
        (lambda agent, games=1, seed=0, *, rules=None: 0, ["f() lost 1:seed"]),
        (lambda agent, seed=0, *, rules: 0, ["f() now needs rules!"]),
        (None, ["f() is gone"]),
    ],
)
def test_a_break_is_told_from_an_addition(changed, found):
    def described(function):
        return {"f()": " ".join(parameters(function))} if function else {}

    assert breaks(described(lambda agent, seed=0, *, rules=None: 0), described(changed)) == found
