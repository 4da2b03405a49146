"""What users' code may expect of the environments, in both games."""

import doctest
import inspect
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from duwang_env import InputError, duwang_v0, kingdom_war_v0

SHORT = {
    "Duwang-v0": {"rules": {"start_hp": 3}},
    "KingdomWar-v0": {"options": {"seats": 3, "max_turns": 4}},
}
AEC = {"Duwang-v0": duwang_v0.env, "KingdomWar-v0": kingdom_war_v0.env}
both_games = pytest.mark.parametrize("name", SHORT)


def one_seat(name, **more):
    return gymnasium.make(name, **SHORT[name], **more).unwrapped


def vector(name, **more):
    return gymnasium.make_vec(name, 3, **SHORT[name], **more)


def play(env, steps, seed=0):
    _, info = env.reset(seed=seed)
    for _ in range(steps):
        *_, info = env.step(info["action_mask"].argmax(axis=-1))


class Listener:
    def __init__(self):
        self.ids, self.resets = set(), 0

    def reset(self, rules, seed):
        self.resets += 1

    def act(self, observations, masks, game_ids, events):
        self.ids.update(game_ids.tolist())
        return masks.argmax(axis=1)


@both_games
def test_a_numpy_integer_seeds_as_the_plain_one_does(name):
    for env in (one_seat(name), AEC[name]()):
        env.reset(seed=np.int64(3))
        state = env.state()
        env.reset(seed=3)
        np.testing.assert_array_equal(env.state(), state)


@both_games
def test_an_opponent_can_be_named(name):
    assert "Heuristic" in type(one_seat(name, opponent="heuristic").opponent).__name__
    play(vector(name, opponent="heuristic"), 5)
    with pytest.raises(InputError, match="nearest known one is 'heuristic'"):
        one_seat(name, opponent="heuristik")


@pytest.mark.parametrize(
    "make",
    [lambda: one_seat("Duwang-v0"), lambda: one_seat("KingdomWar-v0"), lambda: vector("Duwang-v0")],
)
def test_a_new_opponent_takes_over_in_mid_game(make):
    env, newcomer = make(), Listener()
    _, info = env.reset(seed=0)
    env.opponent = newcomer
    with pytest.raises(InputError, match="an agent is"):
        env.opponent = 3
    while not newcomer.ids:
        *_, info = env.step(
            info["action_mask"].shape[-1] - 1 - info["action_mask"][..., ::-1].argmax(-1)
        )
    assert env.opponent is newcomer and newcomer.resets == 1


@both_games
def test_a_shared_opponent_gets_distinct_ids_and_no_reset_between_games(name):
    shared = Listener()
    play(vector(name, opponent=shared, vectorization_mode="sync"), 60)
    assert shared.resets == 3 and len(shared.ids) > 6
    one, other = Listener(), Listener()
    play(vector(name, opponent=one), 20, seed=0)
    play(vector(name, opponent=other), 20, seed=10)
    assert one.ids and not one.ids & other.ids


@both_games
def test_copies_of_an_unseeded_environment_deal_different_games(name):
    natives = [vector(name), duwang_v0.batch(2)] * (name == "Duwang-v0")
    for env in (one_seat(name), AEC[name](), *natives):
        one, other = (pickle.loads(pickle.dumps(env)) for _ in range(2))
        one.reset(), other.reset()
        assert not np.array_equal(one.state(), other.state())


@both_games
def test_everything_says_to_reset_first(name):
    aec, single = AEC[name](render_mode="ansi"), one_seat(name)
    calls = [aec.last, aec.agent_iter, aec.state, aec.record, aec.render, single.action_masks]
    calls += [
        single.state,
        lambda: aec.observe("player_0"),
        lambda: aec.step(0),
        lambda: single.step(0),
    ]
    for call in calls:
        with pytest.raises(ResetNeeded, match=r"call reset\(\) first"):
            call()


@both_games
@pytest.mark.parametrize("outcome_info", [True, False])
def test_the_state_is_every_seats_view_and_the_outcome_can_be_left_out(name, outcome_info):
    env = AEC[name](**SHORT[name], outcome_info=outcome_info)
    env.reset(seed=0)
    while not env.game.outcome:
        env.step(env.last()[0]["action_mask"].argmax())
    views = [env.observe(agent)["observation"] for agent in env.agents]
    assert env.state() in env.state_space and (env.state() == np.concatenate(views)).all()
    assert bool(env.last()[4]) == outcome_info


@both_games
def test_the_mode_that_sb3_asks_for_gives_a_picture(name):
    env = one_seat(name, render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().shape[2] == 3 and env.render().std() > 0


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, "Disabled"])
def test_every_autoreset_mode_plays_the_same_episodes(mode):
    def episodes(mode):
        env = vector("Duwang-v0", autoreset_mode=mode, opponent=Listener())
        (_, info), endings = env.reset(seed=0), []
        while len(endings) < 5:
            seen, rewards, terminated, truncated, info = env.step(info["action_mask"].argmax(1))
            ended = terminated | truncated
            assert not rewards[~ended].any()
            if ended[0]:
                endings.append((info.get("final_obs", seen)[0].tolist(), rewards[0]))
            if mode == "Disabled" and ended.any():
                with pytest.raises(ResetNeeded, match="reset_mask"):
                    env.step(info["action_mask"].argmax(1))
                _, info = env.reset(options={"reset_mask": ended})
        return endings

    assert episodes(mode) == episodes(AutoresetMode.SAME_STEP)


def test_a_batch_with_events_plays_alike_and_tells_what_a_game_would():
    rules = {"start_hp": 2}
    plain, logged = (duwang_v0.batch(3, seed=1, rules=rules, events=on) for on in (False, True))
    fast, step, game = plain.reset(), logged.reset(), duwang_v0.Game(rules, seed=1)
    told = step.events(0)[0]
    while not game.outcome:
        views = [game.observe(seat)["observation"] for seat in (0, 1)]
        np.testing.assert_array_equal(plain.state()[0], np.concatenate(views))
        actions = step.action_mask.argmax(axis=1)
        game.play(actions[0])
        fast, step = plain.step(actions), logged.step(actions)
        told += step.events(0, final=bool(game.outcome))[0]
        for field in (
            "observation",
            "player",
            "rewards",
            "terminated",
            "truncated",
            "final_observation",
        ):
            np.testing.assert_array_equal(getattr(step, field), getattr(fast, field), strict=True)
    assert told == game.events(0)
    with pytest.raises(InputError, match="events=True"):
        fast.events(0)


@pytest.mark.parametrize("module", [duwang_v0, kingdom_war_v0])
def test_what_a_game_exports_has_an_example_that_runs(module):
    for name in set(module.__all__) - {"InputError", "IllegalMoveError"}:
        thing = getattr(module, name)
        if inspect.isclass(thing) or inspect.isfunction(thing):
            names = dict(vars(inspect.getmodule(thing)))
            test = doctest.DocTestParser().get_doctest(thing.__doc__, names, name, None, 0)
            assert test.examples and not doctest.DocTestRunner().run(test).failed, name


@both_games
def test_an_opponent_that_takes_no_ids_is_reset_for_each_game_with_a_new_seed(name):
    class Forgetful:
        def reset(self, rules, seed):
            seeds.append(seed)

        def act(self, observations, masks):
            return masks.argmax(axis=1)

    env, seeds = one_seat(name, opponent=Forgetful()), []
    for seed in (0, None, None):
        env.reset(seed=seed)
    assert len(set(seeds)) == 3


def test_a_human_sees_no_frame_for_an_opponents_move(capsys):
    env = one_seat("Duwang-v0", render_mode="human", seat=1)
    env.reset(seed=0)
    printed = capsys.readouterr().out
    assert len(env.record()["moves"]) > 0
    env.render()
    assert capsys.readouterr().out == printed != ""


def test_kingdom_wars_id_keeps_its_attributes_and_gymnasiums_vector_arguments():
    env, aec = one_seat("KingdomWar-v0"), AEC["KingdomWar-v0"](**SHORT["KingdomWar-v0"])
    for name in ("options", "content", "action_names", "observation_slices"):
        assert getattr(env, name) == getattr(aec, name)
    envs = vector("KingdomWar-v0", vector_kwargs={"autoreset_mode": "SameStep"})
    assert envs.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
