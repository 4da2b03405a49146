"""What a game's plugin may add to exams."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Rollouts, Trials
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import GameSpec


class _ToTheEnd(Rollouts):
    def __init__(self, game: GameSpec, guide: Guide, horizon: int | None) -> None:
        super().__init__([guide] * game.seats)
        self._game = game

    def _judge(self, trials: Trials[Any]) -> np.ndarray:
        return self._game.rated(trials.worlds.returns(trials.rows.ravel()))[:, trials.seat]


@dataclass(frozen=True, kw_only=True)
class Syllabus:
    """How a game's positions are drawn, valued and reported. Every field has a default.

    Attributes:
        examiner: Its best player, whose playouts value the moves.
        rollouts: From the game, the examiner and a horizon or None, what plays the playouts.
        horizon: For `rollouts` that heed one: the turns until the examiner's `value` is taken.
        sources: The agents whose games the positions come from. By default, the examiner.
        peers: The agents that an agent is shown beside, after `random` and the game's baseline.
        kinds: From observations, the name of each one's kind of decision.
        locales: A catalogue, whose `names.KIND` name the kinds.
        standard: The file of the set for the default rules. Once released it may not change.
    """

    examiner: str | None = None
    rollouts: Callable[[Any, Guide, int | None], Rollouts] = _ToTheEnd
    horizon: int | None = None
    sources: Sequence[str] = ()
    peers: Sequence[str] = ()
    kinds: Callable[[np.ndarray], list[str]] | None = None
    locales: Path | None = None
    standard: Path | None = None


def syllabus_of(game: GameSpec) -> Syllabus:
    return plugin_of(game).syllabus() or Syllabus()
