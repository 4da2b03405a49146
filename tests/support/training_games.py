"""Parts of a training run."""

from dataclasses import replace

from duwang_agents import checkpoints, load
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.opponents import OpponentPool
from duwang_training.ppo.vec_envs import TrainingVecEnv


def training_games(game, size, opponents=(), frozen_seats=0, encoding=None, learner=None):
    learner = learner or learner_of(game)
    pool = OpponentPool(game, replace(learner.settings, frozen_seats=frozen_seats), opponents, 0)
    pool.next_rollout(lambda: load("random", game=game))
    return TrainingVecEnv(learner, encoding or learner.encoding(size, 0, None), pool, size, 0)


def restored_policy(run):
    learner, settings = learner_of(run.game), replace(run.settings, bfloat16=False)
    model = PPO(learner, settings, 1, lambda: 0, learner.encoding(settings.games, 1, None))
    model.policy.restore(checkpoints.read(run.checkpoint))
    return model.policy
