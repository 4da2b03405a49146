"""Stable-Baselines3 models as agents: live ones, their spaces, and VecNormalize."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import AECEnv
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from duwang_agents import load
from duwang_agents.loading import packed_agent
from duwang_env import InputError, duwang_v0, load_game
from duwang_training import match, sb3_env


@pytest.fixture(scope="module")
def model():
    games = VecNormalize(sb3_env(4, seed=0))
    return MaskablePPO("MlpPolicy", games, n_steps=32, n_epochs=1, device="cpu").learn(128)


def plays_as_trained(agent, model):
    step = duwang_v0.batch(8, seed=0).reset()
    seen = model.policy.obs_to_tensor(model.env.normalize_obs(step.observation))[0]
    odds = model.policy.get_distribution(seen, step.action_mask).distribution.probs.detach()
    return np.allclose(agent.probabilities(step.observation, step.action_mask), odds, atol=1e-6)


def test_a_live_model_is_an_opponent_and_enters_the_arena(model):
    assert plays_as_trained(gymnasium.make("Duwang-v0", opponent=model).unwrapped.opponent, model)
    model.env.set_attr("opponent", model)
    assert plays_as_trained(model.env.get_attr("opponent")[0], model)
    assert match(model, "random", games=8).conduct[0].forfeits == 0
    with pytest.raises(InputError, match="for another game"):
        gymnasium.make("KingdomWar-v0", opponent=model)


@pytest.mark.parametrize(
    "name", ["a_9_steps_vecnormalize.pkl", "a_vecnormalize_9_steps.pkl", "vec_normalize.pkl"]
)
def test_statistics_are_loaded_and_travel_or_else_it_is_refused(model, tmp_path, name):
    game, path = load_game(), tmp_path / "a_9_steps.zip"
    model.save(path)
    with pytest.raises(InputError, match="statistics are missing"):
        load(path)

    model.env.save(tmp_path / name)
    assert plays_as_trained(load(path), model)
    assert plays_as_trained(packed_agent(path, game).open(game), model)
    assert packed_agent(path, game).statistics == (tmp_path / name).read_bytes()

    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(InputError, match="not a file that VecNormalize saved"):
        load(path)


class Samples(gymnasium.Env):
    """Its observations are drawn from a space, or by `draw`."""

    action_space = spaces.Discrete(5)

    def __init__(self, space, draw=None):
        self.observation_space, self.draw = space, draw or space.sample
        space.seed(0)

    def reset(self, *, seed=None, options=None):
        return self.draw(), {}

    def step(self, action):
        return self.draw(), 0.0, False, False, {}


def game_that_shows(space, shown):
    class Shows(AECEnv):
        """One move by the first seat, which sees the next of `shown`."""

        metadata = {"name": "shows_v0", "reward_range": (-1, 1)}  # noqa: RUF012
        possible_agents = ("first", "second")

        def observation_space(self, agent):
            return space

        def action_space(self, agent):
            return Samples.action_space

        def reset(self, seed=None, options=None):
            self.agents, self.agent_selection = list(self.possible_agents), "first"
            self.rewards = dict.fromkeys(self.agents, 0)
            self._cumulative_rewards = dict(self.rewards)
            self.terminations = dict.fromkeys(self.agents, False)
            self.truncations = dict(self.terminations)
            self.infos = {agent: {} for agent in self.agents}

        def observe(self, agent):
            return shown[0]

        def step(self, action):
            if self.terminations[self.agent_selection]:
                return self._was_dead_step(action)
            self.terminations = dict.fromkeys(self.agents, True)

    return load_game(Shows)


def moves_on(path, space, observations):
    shown = [observations[0]]
    game = game_that_shows(space, shown)
    batch, row, seen = game.batch(1), np.arange(1), []
    for shown[0] in observations:
        batch.deal(row, 0)
        seen.append(batch.observe(row))
    odds = load(path, game=game).probabilities(*map(np.concatenate, zip(*seen, strict=True)))
    return odds.argmax(axis=1).tolist()


IMAGE = spaces.Box(0, 255, (6, 8, 3), np.uint8)
PARTS = {"dice": spaces.MultiDiscrete([3, 4]), "pot": spaces.Box(-9, 9, (2, 2))}


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(30),
        spaces.MultiDiscrete([5, 7]),
        spaces.MultiBinary(6),
        IMAGE,
        spaces.Dict(PARTS | {"turn": spaces.Discrete(4)}),
        spaces.Dict(board=PARTS["pot"], action_mask=spaces.Box(1, 1, (5,), np.int8)),
    ],
    ids=lambda space: type(space).__name__,
)
def test_a_model_with_the_games_own_space_is_read_as_predict_reads_it(space, tmp_path):
    policy = "MultiInputPolicy" if isinstance(space, spaces.Dict) else "MlpPolicy"
    model = PPO(policy, Samples(space), n_steps=64, seed=0, device="cpu")
    model.save(tmp_path / "a.zip")
    observations = [space.sample() for _ in range(24)]
    expected = [int(model.predict(each, deterministic=True)[0]) for each in observations]
    assert moves_on(tmp_path / "a.zip", space, observations) == expected
    assert len(set(expected)) > 1
    with pytest.raises(InputError, match="for another game"):
        moves_on(tmp_path / "a.zip", spaces.Discrete(11), [0])


def trained(kind, games):
    options = {"buffer_size": 64} if kind is DQN else {"n_steps": 64, "n_epochs": 1}
    return kind("MlpPolicy", games, seed=0, device="cpu", **options).learn(20)


@pytest.mark.parametrize("kind", [DQN, PPO])
@pytest.mark.parametrize("whole", [True, False])
def test_a_model_takes_statistics_only_if_it_was_trained_under_them(kind, whole, tmp_path):
    random, space = np.random.default_rng(0), spaces.Box(-np.inf, np.inf, (6,))

    def draw():
        counts = random.integers(0, 40, 5)
        return np.float32([*counts, 1] if whole else [*counts / 7, 0.3])

    def games(**options):
        return VecNormalize(DummyVecEnv([lambda: Samples(space, draw)]), **options)

    def predicted(model):
        env = model.get_vec_normalize_env()
        seen = env.normalize_obs(np.array(shown)) if env else np.array(shown)
        return model.predict(seen, deterministic=True)[0].tolist()

    shown, normalized = [draw() for _ in range(30)], trained(kind, games())
    normalized.save(tmp_path / "normalized.zip")
    if whole or kind is PPO:
        with pytest.raises(InputError, match="statistics are missing"):
            moves_on(tmp_path / "normalized.zip", space, shown)
    normalized.env.save(tmp_path / "vecnormalize.pkl")
    for raw in (trained(kind, Samples(space, draw)), trained(kind, games(norm_obs=False))):
        raw.save(tmp_path / "raw.zip")
        assert moves_on(tmp_path / "raw.zip", space, shown) == predicted(raw)
    if not whole and kind is DQN:  # nothing in its file tells
        with pytest.raises(InputError, match="or another model's"):
            moves_on(tmp_path / "normalized.zip", space, shown)
        (tmp_path / "vecnormalize.pkl").rename(tmp_path / "normalized_vecnormalize.pkl")
    assert moves_on(tmp_path / "normalized.zip", space, shown) == predicted(normalized)


@pytest.mark.parametrize("native", [True, False])
def test_a_model_made_on_our_environment_reports_other_rules(native, tmp_path, capsys):
    rules = {"start_hp": 5}
    games = sb3_env(1, rules=rules) if native else gymnasium.make("Duwang-v0", rules=rules)
    model = MaskablePPO("MlpPolicy", games, n_steps=64, device="cpu")
    model.save(path := tmp_path / "short.zip")
    for agent in (path, model):
        assert not match(agent, "random", games=4, rules=rules, workers=1).mismatches
        (said,) = match(agent, "random", games=4, workers=1).mismatches
        assert "start_hp is 20, and it met 5" in said
    warned = [line for line in capsys.readouterr().err.splitlines() if "runs any code" in line]
    assert len(warned) == 1 and str(path) in warned[0]
