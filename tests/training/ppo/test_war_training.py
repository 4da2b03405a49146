"""Training on Kingdom War."""

import numpy as np
import pytest

from duwang_agents import load
from duwang_env import load_game
from duwang_env.kingdom_war_v0 import Options
from duwang_training import match, train
from training_games import training_games

SMALL = {"games": 8, "rollout_steps": 16, "minibatch": 64, "width": 8}
SMALL |= {"evaluations": 1, "evaluation_deals": 4}
SHORT = Options(seats=3, max_turns=12)


def test_training_repeats_from_a_seed_resumes_and_plays(tmp_path):
    def weights(result):
        return load(result.checkpoint, game="kingdom-war").weights["first.weight"]

    run = {"steps": 256, "seed": 1, "game": "kingdom-war", "rules": SHORT, "settings": SMALL}
    first, second = (train(tmp_path / name, **run) for name in "ab")
    assert np.array_equal(before := weights(first), weights(second))
    resumed = train(tmp_path / "a", steps=512, resume=True)
    assert resumed.steps == 512 and not np.array_equal(weights(resumed), before)
    assert match(tmp_path / "a", "random", games=6, workers=1).games == 6


@pytest.mark.parametrize(("frozen", "learning"), [(0, 4), (1, 3), (7, 1)])
def test_the_learner_has_every_seat_that_is_not_frozen_and_shaping_cancels_out(frozen, learning):
    spec = load_game("kingdom-war", rules={"seats": 4, "max_turns": 9})
    games = training_games(spec, 1, frozen_seats=frozen)
    games.reset()
    game, seats, rewards, done = games._batch.objects[0].game, set(), [], False
    while not done:
        seats.add(int(games.movers[0]))
        (done,) = games.step(games.action_masks().shape[1] - 1 - games._masks[:, ::-1].argmax(1))[2]
        rewards.append(games.rewards[0] + games.shaping[0])
    assert len(seats) == learning and np.abs(rewards[:-1]).max() > 0.02
    assert np.allclose(np.sum(rewards, axis=0), game.outcome.rewards, atol=1e-5)
