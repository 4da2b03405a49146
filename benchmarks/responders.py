"""What `exploit` finds when it learns, beside the exact figure. See docs/solver.md."""

import argparse
import tempfile
import time
from pathlib import Path

from duwang_agents import strategy
from duwang_env import load_game
from duwang_env.core.spec import GameSpec
from duwang_env.duwang_v0 import Rules
from duwang_training import exploit, train
from duwang_training.solver.cfr import Solver
from duwang_training.solver.policies import strategy_of
from duwang_training.solver.tree import build

STEPS = {"miniature-small": 900_000, "miniature": 1_300_000, "miniature-large": 800_000}
MINUTES = dict.fromkeys(STEPS, 0.5) | {"leduc": 3}


def trained(name: str, folder: Path) -> tuple[GameSpec, Path]:
    game = load_game(rules=Rules.load(Path(__file__).parents[1] / "examples" / f"{name}.toml"))
    train(folder / "agent", steps=STEPS[name], game=game, threads=1)
    return game, folder / "agent"


def unconverged(folder: Path) -> tuple[GameSpec, Path]:
    """CFR's strategy for Leduc poker, as soon as its exploitability is under 0.05."""
    game, path = load_game("openspiel:leduc_poker"), folder / "agent.safetensors"
    solver = Solver(build(game))
    solver.iterate()
    while sum(solver.measure()[1]) / 2 >= 0.05:
        solver.iterate()
    path.write_bytes(strategy.encoded(strategy_of(solver.tree, solver.average()), game, {}))
    return game, path


def row(name: str, folder: Path) -> str:
    if name == "master":
        clock, found = time.process_time(), exploit(name, folder / "response", threads=1)
        minutes = (time.process_time() - clock) / 60
        return f"{found}\n{minutes:.1f} CPU-minutes"
    game, agent = trained(name, folder) if name in STEPS else unconverged(folder)
    exact, clock = exploit(agent, game=game, exact=True).exploitability, time.process_time()
    found = exploit(
        agent, folder / "response", game=game, exact=False, minutes=MINUTES[name], threads=1
    )
    cells = [
        name,
        f"{(time.process_time() - clock) / 60:.1f}",
        f"{exact:.4f}",
        found.gain.number(4),
        f"{found.gain.value / exact:.0%}",
        f"{found.exploitability / exact:.0%}",
        found.responder,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(MINUTES)} and master")
    print("| game | CPU-minutes | exact | gain | found | shown | responder |")
    for name in parser.parse_args().names or [*MINUTES, "master"]:
        with tempfile.TemporaryDirectory() as folder:
            print(row(name, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
