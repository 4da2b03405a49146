"""A responder that searches, with the target itself in the other seats.

It plays only in *worlds*: resampled games, which its seat cannot tell from the real one.
"""

import contextlib

import numpy as np

from duwang_agents.network import NetworkAgent
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Policy, Rollouts, Trials
from duwang_env import InputError
from duwang_env.core.driver import Resampler, Traits
from duwang_env.core.spec import GameBatch
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.responders.beliefs import Beliefs, blank_histories, extended

SLOWDOWN = 500  # about how many times longer than a plain game one of its games takes
_CANDIDATES, _LEAST_LIKELY = 5, 0.001
_WORLDS, _ROUNDS = 16, 8  # in a round, and the most rounds
_POOL = 256  # the worlds from which those are drawn by their odds
_GAMES_AT_ONCE = 128
# In half ranges of the reward: the lead that outweighs a factor of e in the network's odds, and
# a gain that is not worth another round.
_TEMPERATURE, _NEGLIGIBLE = 0.004, 0.005
_DOUBT = 1.5  # the standard errors by which a move may be better than it has seemed


class _Rollouts(Rollouts):
    DECISIONS = 4


class _Imagined:
    """A copy of the target, as a `Policy`. Each move is shown to it as if from a new game."""

    def __init__(self, copy: GuardedAgent) -> None:
        self._copy = copy

    def __call__(self, worlds: GameBatch, rows: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        first = int(uniforms[0] * 2**48)
        actions = self._copy.act(worlds, rows, first + np.arange(len(rows)))
        self._copy.faults = FaultCounts()  # they were in no real game
        return actions

    def reset(self, rules: object, seed: int) -> None:
        self._copy.reset(seed)


def _model_of(target: GuardedAgent, stand_in: Guide) -> Guide | _Imagined:
    """What plays the other seats. A world has no past to tell a target that wants `events`."""
    with contextlib.suppress(InputError):
        if not target.wants_events:
            copy = target.copy(target.game.seats)  # one that the arena does not seat
            if copy.traits.trusted and hasattr(copy.agent, "probabilities"):
                return Guide(copy.agent, target.game)
            return _Imagined(copy)
    return stand_in


class SearchResponder:
    """The network's likeliest moves race: each round tries them in more of the same worlds, and
    drops those that can hardly be best. The network plays on in its own seat, and judges the end.
    """

    traits = Traits(trusted=True, resamples=True)

    def __init__(
        self, network: NetworkAgent, target: GuardedAgent, beliefs: Beliefs | None
    ) -> None:
        self._game, self._guide, self._beliefs = target.game, Guide(network, target.game), beliefs
        self._model = _model_of(target, self._guide)
        low, high = self._game.reward_range
        self._scale, self._histories = (high - low) / 2, dict[int, np.ndarray]()

    def reset(self, rules: object, seed: int) -> None:
        self._histories.clear()
        self._random = np.random.default_rng(seed)
        self._guide.reset(rules, self._key())

    def _key(self) -> int:
        return int(self._random.integers(2**62))

    def act(
        self,
        observations: np.ndarray,
        action_masks: np.ndarray,
        game_ids: np.ndarray,
        resample: Resampler,
    ) -> np.ndarray:
        ids, (blank,) = game_ids.tolist(), blank_histories(self._game, 1)
        before = np.array([self._histories.get(each, blank) for each in ids])
        histories = extended(before, observations)
        self._histories.update(zip(ids, map(np.copy, histories), strict=True))
        policies = self._guide.probabilities(observations, action_masks)
        actions, log_priors = _candidates(policies, self._guide.agent.architecture.move_of)
        best = np.zeros(len(ids), np.int64)
        games = np.flatnonzero(np.isfinite(log_priors).sum(axis=1) > 1)
        self._model.reset(self._game.rules, self._key())
        for first in range(0, len(games), _GAMES_AT_ONCE):
            some = games[first : first + _GAMES_AT_ONCE]
            with contextlib.suppress(InputError):  # a game may fail to resample late in its play
                key, deals = self._draw_worlds(resample, some, histories[some])
                best[some] = self._race(resample, some, key, deals, actions[some], log_priors[some])
        return actions[np.arange(len(ids)), best]

    def _draw_worlds(
        self, resample: Resampler, games: np.ndarray, histories: np.ndarray
    ) -> tuple[int, np.ndarray]:
        """A seed, and by game the numbers of its worlds, in proportion to their odds."""
        key, wanted = self._key(), _WORLDS * _ROUNDS
        pool = np.arange(len(games) * _POOL).reshape(len(games), -1)
        if self._beliefs is None:
            return key, pool[:, :wanted]
        worlds = resample(games.repeat(_POOL), key, pool.ravel())
        log_odds = self._beliefs.log_odds(histories, worlds, _POOL)
        totals = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).cumsum(axis=1)
        evenly = self._random.permutation((np.arange(wanted) + self._random.random()) / wanted)
        picks = [np.searchsorted(each, evenly * each[-1]) for each in totals]
        return key, np.take_along_axis(pool, np.array(picks), axis=1)

    def _race(
        self,
        resample: Resampler,
        games: np.ndarray,
        key: int,
        deals: np.ndarray,
        actions: np.ndarray,
        log_priors: np.ndarray,
    ) -> np.ndarray:
        """Which of each game's candidate `actions` is best."""
        racing, each_game = np.isfinite(log_priors), np.arange(len(games))
        values, best = np.zeros((*actions.shape, deals.shape[1])), np.zeros(len(games), np.int64)
        seats = resample(games, key).movers(each_game)
        for end in range(_WORLDS, deals.shape[1] + 1, _WORLDS):
            is_open, new = racing.sum(axis=1) > 1, slice(end - _WORLDS, end)
            for seat in np.unique(seats[is_open]).tolist():
                at, moves = np.nonzero(racing & (is_open & (seats == seat))[:, None])
                worlds = resample(games[at].repeat(_WORLDS), key, deals[at, new].ravel())
                values[at, moves, new] = self._values(worlds, seat, actions[at, moves])
            scores = values[..., :end].mean(axis=2) + _TEMPERATURE * log_priors
            best = np.where(racing, scores, -np.inf).argmax(axis=1)
            leads = values[..., :end] - values[each_game, best, None, :end]
            hopes = scores - scores[each_game, best, None] + _DOUBT * leads.std(axis=2) / end**0.5
            racing &= hopes > _NEGLIGIBLE
            racing[each_game, best] = True
        return best

    def _values(self, worlds: GameBatch, seat: int, actions: np.ndarray) -> np.ndarray:
        """By move and world. `worlds` has a run of rows for each of `actions`."""
        rows = np.arange(len(actions) * _WORLDS)
        worlds.play(rows, actions.repeat(_WORLDS))
        policies: list[Policy] = [self._model] * self._game.seats
        policies[seat] = self._guide
        trials = Trials(worlds, rows.reshape(-1, _WORLDS), seat, self._random)
        return _Rollouts(policies, self._guide.value).values(trials) / self._scale


def _candidates(policies: np.ndarray, move_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An action for each of the likeliest moves, and their log odds: -inf for one not to be tried.
    Several actions may make one move, as two like cards do."""
    by_move = np.zeros(policies.shape)
    np.add.at(by_move.T, move_of, policies.T)
    moves = np.argsort(-by_move, axis=1, kind="stable")[:, :_CANDIDATES]
    actions = ((move_of == moves[..., None]) * policies[:, None]).argmax(axis=2)
    odds = np.take_along_axis(by_move, moves, axis=1)
    is_tried = odds >= _LEAST_LIKELY * odds[:, :1]
    return actions, np.log(odds, out=np.full(odds.shape, -np.inf), where=is_tried)
