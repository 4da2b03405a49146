"""OpenSpiel's NFSP as a peer, with the settings of OpenSpiel's own example for Leduc poker."""

from collections.abc import Callable
from typing import Any

import numpy as np
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp

SETTINGS = {
    "hidden_layers_sizes": [128],
    "reservoir_buffer_capacity": 2_000_000,
    "replay_buffer_capacity": 200_000,
    "anticipatory_param": 0.1,
    "update_target_network_every": 19_200,
    "discount_factor": 1.0,
    "epsilon_decay_duration": 20_000_000,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
}


def train(
    game: Any, seed: int, go_on: Callable[[int], bool], observations: bool = False, **changes: Any
) -> list[Any]:
    """One agent for each seat, trained while `go_on(decisions so far)`. With `observations` it
    sees those in place of information states."""
    kind = rl_environment.ObservationType.OBSERVATION if observations else None
    env = rl_environment.Environment(game, observation_type=kind)
    env.seed(seed)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [
        nfsp.NFSP(seat, *sizes, seed=10 * seed + 3 * seat, **SETTINGS | changes)
        for seat in range(game.num_players())
    ]
    decisions = 0
    while go_on(decisions):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
            decisions += 1
        for agent in agents:
            agent.step(step)
    return agents


def probabilities(agent: Any, information_state: Any, legal_actions: list[int]) -> np.ndarray:
    """The average policy of one seat's agent, which is the one that converges."""
    seat = agent.player_id
    seen = {
        "current_player": seat,
        "info_state": {seat: information_state},
        "legal_actions": {seat: legal_actions},
    }
    with agent.temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
        return agent.step(rl_environment.TimeStep(seen, None, None, None), is_evaluation=True).probs
