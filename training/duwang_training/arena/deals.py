"""Making sure that deals differ. Without chance, fixed players would repeat one game."""

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.seeds import Luck, derive, numbered
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec, play_at_random, random_decisions
from duwang_training.reports.words import Finding

_SAMPLE_GAMES = 32
_MOST_MOVES = 8
_GAME_TO_OPENING = 5  # a game is at least this many times as long as its opening
_ENOUGH_OPENINGS = 1000
_MOST_DRAWS = 200


def checked_opening(game: GameSpec, given: int | None) -> int:
    """The opening's length, once it is sure that the deals will differ. A game that ignores its
    seed can be measured, unless it has a fixed one of its own."""
    if not game.follows_seed and _fresh_games(game) == _fresh_games(game):
        raise InputError(
            f"{game.name} ignores its seed, and each new copy of it deals the same game; take all "
            "chance from the seed that reset is given"
        )
    if given is None:
        return opening_length(game)
    if whole_number("opening_moves", given, 0, 100) and game.has_chance:
        raise InputError(f"opening_moves is for a game without chance, and {game.name} has it")
    return int(given)


def _fresh_games(game: GameSpec) -> bytes:
    """How some games of fixed random moves begin and end."""
    batch, rows = game.batch(_SAMPLE_GAMES), np.arange(_SAMPLE_GAMES)
    batch.deal(rows, 0)
    starts = batch.observe(rows[batch.movers(rows) != NO_MOVER])[0]
    play_at_random(batch, rows, np.random.default_rng(0))
    return starts.tobytes() + batch.returns(rows).tobytes()


def opening_length(game: GameSpec) -> int:
    """How many random moves start each game by default: none if the game has chance, and
    otherwise the fewest that give enough variety, up to a fifth of a game of random moves."""
    if game.has_chance:
        return 0
    batch, rows = game.batch(_SAMPLE_GAMES), np.arange(_SAMPLE_GAMES)
    batch.deal(rows, 0)
    choices: list[float] = []  # the mean number of legal moves, move by move
    varieties: np.ndarray = np.ones(1)  # of the openings that are short enough, by their length
    for live, *_, masks in random_decisions(batch, rows, np.random.default_rng(0)):
        is_enough = len(varieties) > _MOST_MOVES or varieties[-1] >= _ENOUGH_OPENINGS
        if is_enough or len(live) < _SAMPLE_GAMES / 2:
            break
        choices.append(masks.sum(axis=1).mean())
        varieties = np.cumprod([1, *choices[: len(choices) // _GAME_TO_OPENING]])
    return int(np.argmax(varieties >= min(varieties[-1], _ENOUGH_OPENINGS)))


def play_openings(batch: GameBatch, seed: int, deals: np.ndarray, length: int) -> None:
    """Start each row with the opening of its deal. One that ends the game is drawn again."""
    rows = np.arange(len(deals))
    seeds = numbered(derive(seed, "opening"), deals.astype(np.uint64))
    luck = Luck(seeds)  # type: ignore[arg-type]  # it then draws for every deal at once
    for _ in range(_MOST_DRAWS):
        for _ in range(length):
            draws = np.asarray(luck.random())[rows]
            if (live := batch.movers(rows) != NO_MOVER).any():
                masks = batch.observe(rows[live])[1]
                batch.play(rows[live], pick_evenly(masks != 0, draws[live]))
        if not len(rows := rows[batch.movers(rows) == NO_MOVER]):
            return
        batch.deal(rows, seed, deals[rows])
    raise InputError(f"{length} random moves nearly always end this game; give fewer opening_moves")


def deal_findings(game: GameSpec, opening_moves: int) -> list[Finding]:
    """What a result must say of its deals."""
    if not game.follows_seed:
        return [Finding("deals.unseeded", {"game": game.name})]
    if opening_moves:
        key = "deals.opening" if opening_moves == 1 else "deals.openings"
        return [Finding(key, {"moves": opening_moves})]
    return [] if game.has_chance else [Finding("deals.same")]
