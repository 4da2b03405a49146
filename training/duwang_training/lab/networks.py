"""A network as the plain data that jobs pass on, and a request to train one further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from duwang_agents.checkpoints import Tensors
from duwang_env.core.spec import GameSpec


class Network(TypedDict):
    weights: Tensors  # none, if it has yet to be trained
    critic: Tensors
    cutoff: NotRequired[float]  # it skips moves with less than this share of the top probability
    told: NotRequired[Mapping[str, Tensors]]  # by restriction, what is added to its weights


@dataclass(frozen=True)
class Retraining:
    """Train on for `steps` of free play, and meanwhile on both sides of each restriction."""

    network: Network
    seed: int
    steps: int
    # By name, what `Lab.moves_of` gave.
    mechanics: Mapping[str, list[int] | None] = field(default_factory=dict)
    unfamiliar: bool = True  # whether the start never met the rules
    first: bool = True  # whether this is the first round
    seatings: Sequence[GameSpec] = ()  # if given, it learns all of these in the game's place
