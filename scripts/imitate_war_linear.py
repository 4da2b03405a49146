"""Make the network that Kingdom War's `master` was trained from, by imitating `linear`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from duwang_agents import checkpoints, load
from duwang_env import load_game
from duwang_env.core.files import read_mapping
from duwang_training.arena.schedule import fewer_collections
from duwang_training.games.kingdom_war.learner import KingdomWarLearner
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.buffer import seat_returns
from duwang_training.ppo.policy import arrays, masked_log_softmax

RANGE = Path(__file__).parents[1] / "examples" / "war-range.toml"
GAMES, MINIBATCH, LAMBDA = 64, 512, 0.98
# The share of each label that is spread over all the legal moves, so that PPO will try them.
# `linear` never chains, and seldom gives, so those questions are left far more open.
DOUBT, DOUBT_OF_HOW, RANDOM_MOVES = 0.06, 0.4, 0.4


def taught(held: Any, teacher: str, teachers: dict[Any, Any]) -> tuple[int, float]:
    """The teacher's action, and the doubt in it."""
    game, (seen, mask) = held.game, held.observe()
    question = game._question
    if game.content not in teachers:
        teachers[game.content] = load(teacher, game=held._spec)
    action = teachers[game.content].act_one(seen, mask)
    if question.kind == "target" and question.about is game.content.kinds["iron_chain"]:
        me = question.seat  # chain an enemy, or free an ally
        wanted = [s for s in question.options if s != "pass" and s.chained == me.is_ally(s)]
        if wanted:
            step = (
                min(wanted, key=lambda seat: not seat.faction).index - me.index
            ) % game.options.seats
            return held._spec.action_names.index(f"seat_+{step}"), DOUBT_OF_HOW
    return action, DOUBT_OF_HOW if question.kind == "how" else DOUBT


@fewer_collections()
def play(model: PPO, encoding: Any, teacher: str, steps: int) -> list[np.ndarray]:
    """By step and game: the inputs, the labels, the rewards and whether the game ended."""
    games: Any = model.get_env()
    random, teachers = np.random.default_rng(0), dict[Any, Any]()
    inputs = np.empty((steps + 1, GAMES, encoding.inputs), np.float16)
    labels = np.empty((steps, GAMES, encoding.moves), np.float32)
    rewards, ended = np.empty((steps, GAMES, model.game.seats), np.float32), []
    inputs[0] = games.reset()
    for step in range(steps):
        lessons = np.array([taught(each, teacher, teachers) for each in games._batch.objects])
        legal, doubt = games.action_masks(), lessons[:, 1:]
        best, even = (
            legal & (encoding.actions == lessons[:, :1]),
            legal / legal.sum(1, keepdims=True),
        )
        best = np.where(best.any(1, keepdims=True), best, even)  # its move may have had no slot
        labels[step] = best + doubt * (even - best)
        odds = best + RANDOM_MOVES * doubt * (even - best)
        moves = (odds.cumsum(1) > 0.999 * random.random((GAMES, 1))).argmax(1)
        inputs[step + 1], _, dones, _ = games.step(moves)
        rewards[step] = games.rewards
        ended.append(dones)
    return [inputs, labels, rewards, np.array(ended)]


def learn(model: PPO, played: list[np.ndarray], epochs: int) -> None:
    """The policy learns the labels, and the critic the λ-returns by its own latest values."""
    (inputs, labels, rewards, ended), policy = played, model.policy
    rows, wanted = torch.from_numpy(inputs).flatten(0, 1), torch.from_numpy(labels).flatten(0, 1)
    optimiser = torch.optim.AdamW(policy.parameters(), weight_decay=0.02, fused=True)
    steps = epochs * -(-len(wanted) // MINIBATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.05)
    for epoch in range(epochs):
        with torch.no_grad():
            parts: list[Any] = [policy.outputs(each).seat_values for each in rows.split(MINIBATCH)]
        by_step = np.vstack(parts).reshape(len(inputs), GAMES, -1)
        returns = torch.from_numpy(seat_returns(by_step, rewards, ended, LAMBDA)).flatten(0, 1)
        agreed = 0
        for picked in torch.randperm(len(wanted)).split(MINIBATCH):
            logits, values, own, seat_values = policy.outputs(rows[picked])
            assert own is not None and seat_values is not None
            log_probs = masked_log_softmax(logits, wanted[picked] > 0)
            loss = -(wanted[picked] * log_probs).sum(1).mean()
            loss += (seat_values - returns[picked]).square().mean()
            loss += 0.3 * (own - values.detach()).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            agreed += int((log_probs.argmax(1) == wanted[picked].argmax(1)).sum())
        print(
            f"epoch {epoch + 1}: it agrees in {agreed / len(wanted):.1%} of decisions", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a .safetensors file")
    parser.add_argument("--teacher", default="linear", help="or a weights.toml like its own")
    parser.add_argument("--steps", type=int, default=700_000, help="decisions to learn from")
    parser.add_argument("--epochs", type=int, default=4)
    given = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    game, vary = load_game("kingdom-war", rules={"seats": 8}), read_mapping(RANGE)
    learner = KingdomWarLearner(game)
    encoding = learner.encoding(GAMES, 0, vary)
    settings = replace(learner.settings, games=GAMES)
    model = PPO(learner, settings, 0, lambda: 0, encoding)
    learn(model, play(model, encoding, given.teacher, max(given.steps // GAMES, 1)), given.epochs)
    training = game.setup() | {"vary": vary}
    checkpoints.save(
        checkpoints.Checkpoint(game.layout, arrays(model.policy.layers), training), given.out
    )


if __name__ == "__main__":
    main()
