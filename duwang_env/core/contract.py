"""What the tools assume of every game, checked by random play."""

import json
import pickle

import cloudpickle
import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameSpec, play_at_random

_MOST_MOVES = 1_000_000


def _expect(holds: object, game: GameSpec, rule: str) -> None:
    if not holds:
        raise InputError(f"{game.name} breaks the game interface: {rule}")


def _transcripts(game: GameSpec, seed: int, deals: np.ndarray) -> list[list[object]]:
    """All that each game shows while it is played, with moves that depend on its number alone."""
    batch, rows = game.batch(len(deals), history=True), np.arange(len(deals))
    batch.deal(rows, seed, deals)
    chooser = [np.random.default_rng([seed, deal]) for deal in deals.tolist()]
    shown: list[list[object]] = [[] for _ in rows]
    while len(live := rows[batch.movers(rows) != NO_MOVER]):
        movers, (observations, masks) = batch.movers(live), batch.observe(live)
        _expect(np.isin(movers, range(game.seats)).all(), game, "a mover must be one of the seats")
        inside = all(map(game.observation_space.contains, observations))
        _expect(inside and np.isfinite(observations).all(), game, "observations must be finite")
        _expect(masks.shape[1:] == (len(game.action_names),), game, "a mask has each action")
        _expect(masks.any(axis=1).all(), game, "a mover must have a legal action")
        _expect(
            np.array_equal(observations, batch.observe(live)[0]),
            game,
            "observing twice must give the same observation",
        )
        for at, (row, events) in enumerate(zip(live, batch.events(live), strict=True)):
            seen = hash(observations[at].tobytes() + masks[at].tobytes())
            shown[row].append((movers[at], seen, events))
        _expect(len(shown[live[0]]) < _MOST_MOVES, game, "every game must end")
        legal = map(np.flatnonzero, masks)
        batch.play(live, np.array([chooser[r].choice(a) for r, a in zip(live, legal, strict=True)]))
    returns, (low, high) = batch.returns(rows), game.reward_range
    whole = returns.shape == (len(rows), game.seats) and np.isfinite(returns).all()
    _expect(whole, game, "every seat must have a finite reward")
    _expect(
        ((low <= returns) & (returns <= high)).all() or not game.range_is_stated,
        game,
        f"a game's rewards came to between {returns.min():g} and {returns.max():g}, outside "
        f"its stated range of {low:g} to {high:g}",
    )
    for row, truncated in enumerate(batch.truncated(rows)):
        record = json.dumps(batch.record(row)) if game.has_records else None
        shown[row].append((returns[row].tolist(), truncated, record))
    return shown


def _check_forfeit(game: GameSpec, seed: int, deals: int) -> None:
    batch, rows, chooser = game.batch(deals), np.arange(deals), np.random.default_rng(seed)
    batch.deal(rows, seed)
    rows = rows[batch.movers(rows) != NO_MOVER]
    _expect(len(rows), game, "a game must ask somebody to move")
    seats = batch.movers(rows)
    batch.play(rows, np.full(len(rows), FORFEIT))
    asked = play_at_random(batch, rows, chooser)
    again = asked.intersection(zip(rows.tolist(), seats.tolist(), strict=True))
    _expect(not again, game, "a seat that forfeits must not be asked again")
    won = game.wins(batch.returns(rows))[np.arange(len(rows)), seats]
    _expect(not won.any(), game, "a seat that forfeits must not win")


def check(game: GameSpec, deals: int, seed: int) -> None:
    numbers = np.arange(deals)
    first = _transcripts(game, seed, numbers)
    # In another order, and so in other rows, as games that share some state would show.
    again = _transcripts(game, seed, numbers[::-1])[::-1]
    rule = "a seed must repeat a game: take all chance from reset's seed, and share no state"
    _expect(first == again, game, rule)
    twins = [game.with_rules(json.loads(json.dumps(game.changes())))]
    if game.portable:
        twins.append(pickle.loads(cloudpickle.dumps(game)))
    for twin in twins:
        twin = twin.for_stored(game.setup())
        same = twin == game and twin.fingerprint() == game.fingerprint()
        alike = same and _transcripts(twin, seed, numbers[:1]) == first[:1]
        _expect(alike, game, "a game made again from its rules must play the same")
    _check_forfeit(game, seed, deals)
