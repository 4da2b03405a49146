"""Training on Kingdom War."""

import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from duwang_agents import checkpoints, load
from duwang_agents.kingdom_war.agent import MoveAgent
from duwang_agents.kingdom_war.search.agents import SimulatingAgent
from duwang_agents.loading import checkpoint_of
from duwang_agents.origins import mismatches
from duwang_env import InputError, load_game
from duwang_env.core.files import read_mapping
from duwang_env.kingdom_war_v0 import Content, Options, Skill, effects
from duwang_training import match, train
from duwang_training.games.kingdom_war.flat_learner import FlatLearner
from duwang_training.games.kingdom_war.learner import KingdomWarLearner
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.buffer import seat_returns
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.policy import LogitPolicy, masked_log_softmax
from helpers import FIXTURES, as_batch
from training_games import restored_policy, training_games

SMALL = {"games": 8, "rollout_steps": 16, "minibatch": 64}
SMALL |= {"evaluations": 1, "evaluation_deals": 4}
SHORT = Options(seats=3, max_turns=12)


def short_run(folder, steps=256, **given):
    given.setdefault("settings", SMALL)
    return train(folder, steps=steps, seed=1, game="kingdom-war", **{"rules": SHORT} | given)


def latest(result):
    """The weights that training has reached, whether or not they are its agent's."""
    return checkpoints.read(result.checkpoint).learner["layers.move.weight"]


def test_training_repeats_from_a_seed_resumes_and_plays_any_content(tmp_path):
    first, second = (short_run(tmp_path / name, settings=SMALL | {"width": 8}) for name in "ab")
    assert np.array_equal(before := latest(first), latest(second)) and first.lead is None
    resumed = train(tmp_path / "a", steps=512, resume=True)
    assert resumed.steps == 512 and not np.array_equal(latest(resumed), before)
    classic = load_game("kingdom-war", rules={"seats": 4, "max_turns": 4}, content="classic")
    result = match(tmp_path / "a", "random", games=8, game=classic, workers=1)
    assert result.games == 8 and "it met other content" in result.mismatches[0]


def test_a_run_that_finds_no_lead_hands_back_master_and_resumes_from_its_own_weights(tmp_path):
    result = short_run(tmp_path, settings=SMALL | {"learning_rate": 0.01})
    assert result.evaluated_against == "heuristic" and "No lead was found" in str(result)
    master = checkpoint_of("master", "kingdom-war").weights
    assert checkpoints.digest(load(result.agent).weights) == checkpoints.digest(master)
    stored = checkpoints.read(result.checkpoint)
    kept = stored.learner["unproven.move.weight"]
    assert not np.allclose(kept, master["move.weight"], atol=1e-3)
    assert np.array_equal(restored_policy(result).weights()["move.weight"], kept)
    assert train(tmp_path, steps=384, resume=True).lead.low <= 0


def test_a_run_that_beats_its_start_hands_back_its_new_weights(tmp_path, monkeypatch):
    """The run is planted with master's weights, over a start that plays the worst move."""
    master = checkpoint_of("master", "kingdom-war")
    worst = {n: -w if n.startswith(("score", "linear")) else w for n, w in master.weights.items()}
    checkpoints.save(replace(master, weights=worst), start := tmp_path / "worst.safetensors")
    monkeypatch.setattr(LogitPolicy, "weights", lambda _: master.weights)
    monkeypatch.setattr(KingdomWarLearner, "steps_a_trial", 6)
    result = short_run(tmp_path / "run", 128, start=start, rules={"seats": 3, "max_turns": 40})
    assert result.lead.low > 0 and "has the new weights" in str(result)
    assert checkpoints.digest(load(result.agent).weights) == checkpoints.digest(master.weights)


def test_the_trial_is_between_agents_that_simulate_new_content(tmp_path, monkeypatch):
    def nap(me, event):
        effects.draw(me, 1)

    rows = Content.standard().to_dict()["generals"]
    generals = {name: row | {"skills": ["nap"]} for name, row in rows.items()}
    content = Content.standard().extended({"generals": generals}, skills=[Skill("nap", "end", nap)])
    asked = set()

    def act(agent, observations, action_masks, resample=None):
        asked.add((id(agent), resample is not None))
        return MoveAgent.act(agent, observations, action_masks)

    monkeypatch.setattr(SimulatingAgent, "act", act)
    game = load_game("kingdom-war", rules=SHORT, content=content)
    assert "simulation of your content" in str(train(tmp_path, steps=1, game=game, settings=SMALL))
    assert [could for _, could in asked] == [True, True]


def test_a_run_knows_its_content_whether_that_is_named_or_imported(tmp_path):
    (module := tmp_path / "mine.py").write_text(
        "from duwang_env.kingdom_war_v0 import Content, Skill\n"
        "row = {'factions': ['wei'], 'hp': 4}\n"
        "nap = Skill('nap', 'end', lambda me, event: None)\n"
        "content = Content.standard().extended({'generals': {'nap': row}}, skills=[nap])\n"
    )
    named, imported = (
        load_game("kingdom-war", rules=SHORT, content=each)
        for each in (module, runpy.run_path(module)["content"])
    )
    run = train(tmp_path / "run", steps=1, game=named, settings=SMALL)
    assert mismatches([run.agent], imported) == []
    assert mismatches([run.agent], load_game("kingdom-war", rules=SHORT))


def test_a_run_of_the_flat_network_resumes(tmp_path):
    shutil.copy(
        FIXTURES / "kingdom-war" / "checkpoint-1.safetensors", tmp_path / checkpoints.FILE_NAME
    )
    before = checkpoints.read(tmp_path)
    result = train(tmp_path, steps=before.training["steps"] + 1, resume=True)
    assert not np.array_equal(
        load(result.agent).weights["first.weight"], before.weights["first.weight"]
    )


def test_training_sees_what_the_agent_does_whatever_the_roster_and_seats():
    game = load_game("kingdom-war", rules={"seats": 5})
    learner, master = learner_of(game), checkpoint_of("master", game)
    encoding = learner.encoding(8, 0, read_mapping(FIXTURES / "kingdom-war" / "range-1.toml"))
    model = PPO(learner, replace(learner.settings, games=8, minibatch=8), 0, lambda: 0, encoding)
    model.policy.restore(master)
    games, met = model.get_env(), set()
    games.reset()
    for _ in range(40):
        inputs = games.step(games.action_masks().sum(1) - 1)[0]
    with torch.no_grad():
        outputs = model.policy.outputs(torch.as_tensor(inputs))
    odds = masked_log_softmax(outputs.logits, legal := games.action_masks()).exp().numpy()
    for row, held in enumerate(games._batch.objects):
        agent, seats = load("master", game=held._spec), held.game.options.seats
        priors = agent.priors(*as_batch(held.game))[0, encoding.actions[row, legal[row]]]
        assert np.allclose(priors, odds[row, legal[row]], atol=1e-4)
        chances = (outputs.seat_values[row].numpy() + 1) / 2
        assert np.allclose(chances, [*agent.win_chances([held.game])[0], 0, 0][:5], atol=1e-4)
        met.add((seats, held.game.content))
    assert len(met) > 2


def test_a_range_may_have_tables_of_plain_generals():
    learner = learner_of(load_game("kingdom-war"))
    plain, standard = learner._variants({"rosters": ["plain", "standard"]})
    assert {s.name for each in plain.content.generals for s in each.skills} == {"recruit"}  # K49
    assert all(each.skills for each in standard.content.generals)


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"seats": [3, 4]}, "seats=4"),
        ({"seats": [2]}, "seats"),
        ({"rosters": ["mine.py"]}, "roster"),
        ({"rules": {}}, "rules"),
    ],
)
def test_a_bad_range_is_refused(tmp_path, vary, cause):
    with pytest.raises(InputError, match=cause):
        short_run(tmp_path, vary=vary)


def test_each_seats_return_stops_at_a_games_end():
    values = np.array([[[0.0, 0.0]], [[0.5, -0.5]], [[0.2, 0.4]], [[0.6, 0.8]]])
    rewards, ended = np.array([[[0.0, 0]], [[1, -1]], [[0, 0]]]), np.array([[0], [1], [0]]) > 0
    returns = seat_returns(values, rewards, ended, 0.5)[:, 0]
    assert np.allclose(returns, [[0.75, -0.75], [1, -1], [0.6, 0.8]])


@pytest.mark.parametrize(("frozen", "learning"), [(0, 4), (1, 3), (7, 1)])
def test_a_flat_learner_has_every_seat_that_is_not_frozen_and_shaping_cancels_out(frozen, learning):
    spec = load_game("kingdom-war", rules={"seats": 4, "max_turns": 9})
    games = training_games(spec, 1, frozen_seats=frozen, learner=FlatLearner(spec))
    games.reset()
    game, seats, rewards, done = games._batch.objects[0].game, set(), [], False
    while not done:
        seats.add(int(games.movers[0]))
        (done,) = games.step(games.action_masks().shape[1] - 1 - games._masks[:, ::-1].argmax(1))[2]
        rewards.append(games.rewards[0] + games.shaping[0])
    assert len(seats) == learning and np.abs(rewards[:-1]).max() > 0.02
    assert np.allclose(np.sum(rewards, axis=0), game.outcome.rewards, atol=1e-5)
