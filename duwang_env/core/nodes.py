"""What a game must offer for its tree to be built, and so for it to be solved."""

import hashlib
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

CHANCE = -2  # the mover of a node at which chance decides


class Nodes(ABC):
    """Some nodes of a game's tree, one a row. They never change."""

    movers: np.ndarray  # a seat, CHANCE, or NO_MOVER where the game is over
    branches: np.ndarray  # how many each has. A seat's are its legal actions, in rising order
    limit: int  # the most nodes of this kind that a tree may have by default
    how_to_shrink: str  # advice for a game that has more

    @abstractmethod
    def children(self, rows: np.ndarray, branches: np.ndarray) -> tuple[Self, np.ndarray]:
        """Where one branch of each row leads, and its probability, which is 1 for a move."""

    @abstractmethod
    def payoffs(self, rows: np.ndarray) -> np.ndarray:
        """The first seat's reward in games that are over. The second's is its negative."""

    @abstractmethod
    def keys(self, rows: np.ndarray) -> np.ndarray:
        """A hash (uint64) of all that each mover has seen since the game began."""

    @abstractmethod
    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each mover's observation and action mask, as an agent is given them."""

    def events(self, row: int, seat: int) -> list[Any]:
        """What the seat saw happen on the way from the node's parent."""
        return []

    @abstractmethod
    def describe(self, row: int) -> str:
        """The mover's situation, in words."""

    @abstractmethod
    def action_name(self, row: int, action: int) -> str: ...


def hashed(data: bytes) -> int:
    """64 bits that are the same in every process."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
