"""The commands that measure agents."""

from pathlib import Path
from typing import Any

import duwang_training
from duwang_app import options
from duwang_app.commands import tool
from duwang_app.options import argument, arguments, option, switch
from duwang_training.exams.exam import DEFAULT_PLAYOUTS, DEFAULT_POSITIONS
from duwang_training.reports.results import Result

_PLAYING = {
    "move_timeout": options.MOVE_TIMEOUT,
    "trust": switch("--trust", "Batch your own agents' games fully. Faster, but they could peek."),
    "opening_moves": option(
        int, "In a game without chance, random moves to begin a deal; by default a few."
    ),
    "seed": options.SEED,
    **options.JOBS,
    **options.GAME,
}


@tool(
    "duwang match runs/mine heuristic --games 10000",
    first=argument(str, "A", options.AGENT),
    second=argument(str, "B", "The same choices as A."),
    games=option(int, "2,000 by default, or 100 a seat at a table. With --sprt, the limit."),
    sprt=switch("--sprt", "Stop as soon as the result is clear."),
    margin=option(
        float,
        "With --sprt, the edge that counts as even, as a share of the usual gap between "
        "winning and losing; 0.01 by default, which is one point of win rate.",
    ),
    cut_luck=switch("--cut-luck", "Add a narrower estimate. It pays for slow agents."),
    sealed=switch("--sealed", "Deal each game afresh from a secret seed, shown after."),
    result_file=options.RESULT_FILE,
    **_PLAYING,
)
def match(first: str, second: str, **given: Any) -> Result:
    """Play A against B on mirrored deals, and give A's win rate and mean reward.

    At a table of more than two seats, A takes each seat in turn among copies of B. In a
    cooperative game, each plays with copies of itself.
    """
    return duwang_training.match(first, second, progress=True, **arguments(given, [first, second]))


@tool(
    "duwang tournament runs/mine --ladder",
    agents=argument(list[str], "AGENT...", options.AGENT),
    ladder=switch("--ladder", "Play the fixed ladder, for a comparable rating."),
    games=option(
        int,
        "Games a pair; 2,000 by default, or 200 a seat at a table. With --ladder, a budget for "
        "each agent, spent on the nearest rungs.",
    ),
    records=switch("--records", "Keep every game for replay."),
    out=options.RUN_FOLDER,
    resume=options.RESUME,
    lang=options.LANGUAGE,
    **_PLAYING,
)
def tournament(agents: list[str], **given: Any) -> Result:
    """Rate agents by a round robin, with heuristic (or random, if the game has none) at 1000."""
    sets_rules = given.keys() & options.GAME.keys() - {"game"}
    if sets_rules or "resume" not in given:  # otherwise its plan has them
        given = arguments(given, () if "ladder" in given else agents)
    return duwang_training.tournament(*agents, progress=True, **given)


@tool(
    "duwang exam runs/mine",
    agent=argument(str, "AGENT", options.AGENT),
    positions=option(
        int, f"How many to ask, with one call each; {DEFAULT_POSITIONS:,} by default."
    ),
    seed=option(int, "Make a fresh set from this seed, in place of the standard one."),
    exact=switch(
        "--exact/--no-exact",
        "Value the moves by solving the game, or by playouts. By default a small game is solved.",
    ),
    examiner=option(str, "Who plays the playouts; in our games, master.", "AGENT"),
    playouts=option(int, f"For each move of a fresh set; {DEFAULT_PLAYOUTS} by default."),
    position_set=option(Path, "Ask the positions.json of an earlier exam.", "FILE"),
    move_timeout=option(float, "A slower move counts as the worst.", "SECONDS"),
    out=option(Path, "A new or empty folder, for exam.json and positions.json.", "FOLDER"),
    lang=options.LANGUAGE,
    **options.JOBS,
    **options.GAME,
)
def exam(agent: str, **given: Any) -> Result:
    """Ask AGENT for one move in each of a set of positions, and give the win chance that it loses.

    It suits a slow agent, such as a language model. Its figure is a loss a move, and no win rate.
    """
    sources = [agent, given.get("examiner")]
    return duwang_training.exam(agent, progress=True, **arguments(given, sources))
