"""What an agent may declare of itself, and how one that declares nothing is treated."""

import numpy as np
import pytest

from duwang_agents import Traits, load
from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_training import match

KUHN = "openspiel:kuhn_poker"


class Unknown:
    def __init__(self):
        self.rows = []

    def __deepcopy__(self, memo):
        raise TypeError("it holds a device")

    def act(self, observations, action_masks):
        self.rows.append(len(observations))
        return action_masks.argmax(axis=1)


class Declared(Unknown):
    traits = Traits(trusted=True)


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)


def test_an_agent_that_declares_itself_trusted_plays_many_games_and_seats_at_once():
    agent = Declared()
    match(agent, agent, game=KUHN, games=40)
    assert max(agent.rows) == 20
    one, other = Unknown(), Unknown()
    match(one, other, game=KUHN, games=40)
    assert max(one.rows) == 1


def test_traits_do_not_pass_to_a_subclass_or_a_wrapper():
    class Changed(Declared): ...

    class Unrelated(Unknown):
        traits = ("bold", "patient")

    for agent in (Changed(), Wrapper(Declared()), Wrapper(load("random")), Unrelated()):
        assert AgentDriver(agent, load_game()).traits == Traits()


@pytest.mark.parametrize(
    ("game", "name"),
    [("duwang", name) for name in ("random", "heuristic", "novice", "level2", "search", "level10")]
    + [("kingdom-war", name) for name in ("random", "heuristic", "master")],
)
def test_every_built_in_agent_declares_itself_trusted(game, name):
    assert AgentDriver(name, load_game(game)).traits.trusted


def test_an_agent_that_reads_views_gets_each_movers_own():
    class Reader:
        traits = Traits(reads_views=True)

        def act(self, observations, action_masks, seats, views):
            seen.extend(zip(seats, views, observations, strict=True))
            return action_masks.argmax(axis=1)

    seen = []
    match(Reader(), "random", game=KUHN, games=8)
    assert {seat for seat, _, _ in seen} == {0, 1}
    # Kuhn's observation is the seat and then the card, one-hot; its view begins with the card.
    assert all(row[seat] and row[2 + int(view[0])] for seat, view, row in seen)


@pytest.mark.parametrize(("game", "choices"), [("duwang", 1), (KUHN, 2)])
def test_luck_follows_the_id_only_where_no_observation_recurs(game, choices):
    spec = load_game(game)
    agent, seen = load("random", game=spec, seed=0), np.zeros((64, *spec.observation_space.shape))
    masks = np.zeros((64, len(spec.action_names)), np.int8)
    masks[:, :2] = 1
    assert len(set(agent.act(seen, masks, np.zeros(64, int)))) == choices
    assert AgentDriver(agent, spec).traits.luck_by_id == (choices == 1)


ENTRANT = """
from duwang_agents import Traits

class Agent:
    {traits}

    def reset(self, rules, seed):
        self.note("reset", seed)

    def act(self, observations, action_masks):
        self.note(len(observations), observations.sum())
        return action_masks.argmax(axis=1)

    def note(self, *what):
        with open(__file__ + ".log", "a") as log:
            print(*what, file=log)
"""


@pytest.mark.parametrize("timeout", [None, pytest.param(60, marks=pytest.mark.slow)])
def test_an_agent_named_as_code_gains_nothing_by_declaring_itself_trusted(
    timeout, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    declared = {f"modest_{timeout}": "", f"bold_{timeout}": "traits = Traits(trusted=True)"}
    for name, traits in declared.items():
        (tmp_path / f"{name}.py").write_text(ENTRANT.format(traits=traits))
    for name in declared:
        match(f"{name}:Agent", "random", game=KUHN, games=8, move_timeout=timeout)
    modest, bold = ((tmp_path / f"{name}.py.log").read_text() for name in declared)
    assert "reset" in bold and bold == modest
