"""The commands that make an agent, or take one apart."""

from pathlib import Path
from typing import Any

import duwang_training
from duwang_app import options
from duwang_app.commands import tool
from duwang_app.options import argument, arguments, option, switch
from duwang_training.guides.explain import DEFAULT_GAMES, DEFAULT_RULES
from duwang_training.onnx_export import DEFAULT_FILE
from duwang_training.ppo.train import game_sources
from duwang_training.reports.results import Result
from duwang_training.responders.exploit import DEFAULT_MINUTES
from duwang_training.solver.solve import DEFAULT_ITERATIONS, DEFAULT_TARGET


@tool(
    "duwang train --minutes 3 --out runs/mine",
    **options.TRAINING,
    seeds=option(int, "Make this many runs, 2 to 100, each with the whole budget."),
    start=option(str, "A checkpoint or shipped agent to go on from.", "AGENT"),
    opponent=option(
        list[str], "Train against this agent, not itself. Repeat it for a pool.", "AGENT"
    ),
    vary=option(Path, "Draw each game's rules from this range, if the game allows.", "FILE"),
    exact=switch("--exact", "On a small game, put exact exploitability on the curve."),
    **options.GAME,
)
def train(**given: Any) -> Result:
    """Train an agent by PPO, for 3 minutes by default unless the game asks for longer."""
    out, start, opponent = map(given.get, ("out", "start", "opponent"))
    sources = game_sources(out, "resume" in given, start, opponent)
    return duwang_training.train(progress=True, **arguments(given, sources))


@tool(
    "duwang exploit runs/mine --minutes 5",
    agent=argument(str, "AGENT", options.AGENT),
    exact=switch(
        "--exact/--no-exact",
        "Compute the best response, or learn one. By default it is exact where that can be done.",
    ),
    max_nodes=options.MAX_NODES,
    start=option(
        str,
        "A checkpoint or shipped agent to start the responder's network from, or nothing. "
        "By default, AGENT's own network or master, whichever does better against it.",
    ),
    games=option(int, "To score the responder; by default, as many as the budget allows."),
    move_timeout=options.MOVE_TIMEOUT,
    **options.TRAINING
    | {"minutes": option(float, f"To learn, pick and score; {DEFAULT_MINUTES:g} by default.")},
    **options.GAME,
)
def exploit(agent: str, **given: Any) -> Result:
    """Measure how much can be won from AGENT: exactly in a small game, or else a lower bound."""
    sources = game_sources(given.get("out"), "resume" in given, given.get("start"), agent)
    return duwang_training.exploit(agent, progress=True, **arguments(given, sources))


@tool(
    "duwang solve --rules examples/miniature.toml --out solved.safetensors",
    out=option(Path, "Save the strategy in this new file, which is then an agent.", "FILE"),
    without=option(str, "Deny --seat a mechanic, such as links; give its cost.", "MECHANIC"),
    seat=option(int, "The seat for --without: 0 or 1."),
    target=option(float, f"Stop at this exploitability; {DEFAULT_TARGET} by default."),
    iterations=option(int, f"Stop after this many anyway; {DEFAULT_ITERATIONS:,} by default."),
    max_nodes=options.MAX_NODES,
    **options.RULES,
)
def solve(**given: Any) -> Result:
    """Find the value and an equilibrium of a small game of two seats."""
    return duwang_training.solve(progress=True, **arguments(given))


@tool(
    "duwang explain master --out runs/guide",
    agent=argument(
        str, "AGENT", "Any agent that match takes. A guide's file is measured and printed as it is."
    ),
    out=options.RUN_FOLDER,
    max_rules=option(int, f"The most rules in the guide; {DEFAULT_RULES} by default."),
    games=option(int, f"Games in each match; {DEFAULT_GAMES:,} by default."),
    seed=options.SEED,
    **options.RULES,
)
def explain(agent: str, **given: Any) -> Result:
    """Write a one-page strategy guide from an agent's play, and measure it as a player.

    To finish it after a stop, run the same command again.
    """
    return duwang_training.explain(agent, progress=True, **arguments(given, [agent]))


@tool(
    "duwang export master --out agent.onnx",
    agent=argument(
        str, "AGENT", "A shipped network or a checkpoint, perhaps +greedy; or level1 to level9."
    ),
    out=option(Path, f"A new .onnx file, which is then an agent; {DEFAULT_FILE}.", "FILE"),
    **options.GAME,
)
def export(agent: str, **given: Any) -> Result:
    """Write a network as one ONNX file, to play in another language or engine."""
    return duwang_training.export(agent, **arguments(given, [agent]))
