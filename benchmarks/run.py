"""Measure the project beside its peers, and print a Markdown table. Keep the machine idle."""

import argparse
import json
import math
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from statistics import mean, median
from typing import Any

from adapters import GAMES
from duwang_env.duwang.engine.state import STATE
from other_games import CLASSICS

ROUNDS = 3
RELEASE = "01c7686"
Row = tuple[str, str]  # the work, and what was measured
Work = tuple[str | int, ...]  # the workload's name, its cores and its arguments


def measure(*work: str | int, **environment: str) -> Any:
    command = [sys.executable, str(Path(__file__).with_name("workloads.py")), *map(str, work)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"{work[0]} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def side_by_side(*works: Work) -> list[float]:
    """Medians over rounds in which each takes its turn, so that drift falls on all alike."""
    rounds = [[measure(*work) for work in works] for _ in range(ROUNDS)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def against(work: str, ours: float, peer: str, theirs: float) -> Row:
    def per_second(rate: float) -> str:
        if rate < 1e3:
            return f"{rate:.3g}/s"
        return f"{rate / 1e6:.2f} M/s" if rate > 1e6 else f"{rate / 1e3:.1f} k/s"

    return work, f"{per_second(ours)}: {ours / theirs:.3g}× {peer} ({per_second(theirs)})"


def engine() -> Iterator[Row]:
    works = ("pgx_leduc", 1, 1024), ("envpool_leduc", 2, 1024), ("batch", 1, 1024), ("playouts", 1)
    leduc, in_cpp, ours, random_games = side_by_side(*works)
    one, two = measure("batch_on_one_and_two_threads", 2, 16384)
    yield against("batch of 1,024 with observation and mask", ours, "Pgx's Leduc", leduc)
    yield against("the same batch", ours, "EnvPool's C++ Leduc", in_cpp)
    yield against("batch of 16,384 on 2 threads", two, "the same on 1", one)
    yield against("random playouts", random_games, "Pgx's Leduc", leduc)


def aec() -> Iterator[Row]:
    leduc, ours = side_by_side(("pettingzoo_leduc", 1), ("aec", 1))
    yield against("AEC `env()`", ours, "PettingZoo's Leduc", leduc)


def adapters() -> Iterator[Row]:
    for number, name in enumerate(GAMES):
        ours, bare = measure("match_and_bare_loop", 1, number)
        yield against(f"games of {name} in a match", ours, "a bare loop", bare)


def users_agents() -> Iterator[Row]:
    plain, listening, trusted, guarded = measure("users_agents", 1)
    yield against("games of a Python agent that takes `events`", listening, "without", plain)
    yield against("games of two Python agents", guarded, "with `--trust`", trusted)


def training() -> Iterator[Row]:
    stock, one, two = side_by_side(("default_ppo", 1), ("self_play", 1), ("self_play", 2))
    yield against("self-play training", one, "default MaskablePPO", stock)
    yield against("self-play on 2 cores", two, "the same on 1", one)
    yield "peak memory in training", f"{measure('training_megabytes', 2):.0f} MB"


def start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        cold = measure("first_everything", 1, NUMBA_CACHE_DIR=cache)
        warm = median(measure("first_step", 1, NUMBA_CACHE_DIR=cache) for _ in range(ROUNDS))
    yield "first compile, with the heuristic", f"{cold:.1f} s"
    yield "import and first step after that", f"{warm:.2f} s"


def scale() -> Iterator[Row]:
    yield "state of one game", f"{STATE.itemsize} bytes"
    sizes = (10_000, 100_000, 1_000_000)
    costs = {
        "ns a decision": [1e9 / measure("batch", 1, size) for size in sizes],
        "bytes a game": [1e6 * measure("batch_megabytes", 1, size) / size for size in sizes],
    }
    for unit, each in costs.items():
        yield "batches of 10 k, 100 k, 1 M", f"{', '.join(f'{cost:.0f}' for cost in each)} {unit}"


def arena() -> Iterator[Row]:
    aec_rate, rate = side_by_side(("match_through_aec", 2), ("match", 2))
    yield against("games of `champion` against `adept` on 2 cores", rate, "the AEC env", aec_rate)
    floats, rate = side_by_side(("masters", 1, 1), ("masters", 1, 0))
    yield against("games of `master` against `master`", rate, "the same in floats", floats)
    few, many = (measure("match_megabytes", 2, games) for games in (5000, 50_000))
    yield "peak memory of that match at 5 k and 50 k games", f"{few:.0f} MB, {many:.0f} MB"
    yield "`champion` on the ladder", f"{measure('ladder_seconds', 2):.1f} s"
    average, worst = measure("search_milliseconds", 1)
    found = f"{average:.1f} ms on average, {worst:.0f} ms at the 99th percentile"
    yield "a move of `master+search`", found


def programs() -> Iterator[Row]:
    works = (("program_moves", 2, *each) for each in ((256, 0), (1, 0), (256, 1), (1, 1)))
    rate, singly, full, singly_full = side_by_side(*works)
    found = (
        f"{rate:,.0f} moves/s; {singly:,.0f} one game at a time; "
        f"with every field, {full:,.0f} and {singly_full:,.0f}"
    )
    yield "a trivial program, in a match", found


def table() -> Iterator[Row]:
    for pace, pause in {"two moves a second": 1000, "no pauses": 0}.items():
        with tempfile.TemporaryDirectory() as games:  # or they would join a person's own
            slowest, rate = measure("table_milliseconds", 2, pause, DUWANG_GAMES=games)
        found = f"{slowest:.0f} ms at the 95th percentile, {rate:.0f} moves a second in all"
        yield f"50 games in the browser against `champion`, {pace}", found


def kingdom_war() -> Iterator[Row]:
    ours, holdem = measure("kingdom_war_and_holdem", 1)
    yield against("Kingdom War's AEC `env()`, 6 seats", ours, "Texas Hold'em", holdem)
    replay, copy, resample = measure("kingdom_war_copies", 1)
    found = f"{copy:.2f} ms: {replay / copy:.0f}× as fast as replaying it ({replay:.1f} ms)"
    yield "a copy of its game at each move", found
    found = f"{resample:.2f} ms: {replay / resample:.1f}× as fast as replaying it"
    yield "each of 10 resampled games for its mover", found
    yield "its training", f"{measure('kingdom_war_training', 1, 15):,.0f}/s"


def kingdom_war_release() -> Iterator[Row]:
    """The same work by the last release's code, which is taken from the clone's history."""
    works = {
        "kingdom_war_games": "Kingdom War's games between copies of `master`, 6 seats",
        "kingdom_war_vector": "its vector env against `heuristic`",
    }
    with tempfile.TemporaryDirectory() as folder:
        command = ["git", "archive", "--output", archive := f"{folder}/release.zip", RELEASE]
        if subprocess.run(command, cwd=Path(__file__).parents[1]).returncode:
            yield "Kingdom War beside the last release", f"not measured: git has no {RELEASE}"
            return
        shutil.unpack_archive(archive, folder)
        path = os.pathsep.join(str(Path(folder, each)) for each in ("", "agents", "training"))
        for name, work in works.items():
            rounds = [(measure(name, 1), measure(name, 1, PYTHONPATH=path)) for _ in range(ROUNDS)]
            ours, released = map(median, zip(*rounds, strict=True))
            yield against(work, ours, f"0.1.0, commit {RELEASE}", released)


def kingdom_war_memory() -> Iterator[Row]:
    few, many = measure("kingdom_war_megabytes", 1, 10_000)
    work = "Kingdom War's peak memory after 1 k and 10 k games of 3 seats"
    yield work, f"{few:.0f} MB, {many:.0f} MB"


def strength() -> Iterator[Row]:
    seconds = 72
    measure("strength", 2, 0, 1)  # compiles
    rates = [measure("strength", 2, seed, seconds) for seed in range(3)]
    found = f"{mean(rates):.1%} ({', '.join(f'{rate:.1%}' for rate in rates)})"
    yield f"against `heuristic` after {seconds} s of training on 2 cores", found


def other_games() -> Iterator[Row]:
    seconds, ours, theirs = 30, [], []
    for seed in range(3):
        exploitability, cpu_seconds = measure("leduc_ppo", 1, seconds, seed)
        ours.append(exploitability)
        theirs.append(measure("leduc_nfsp", 1, math.ceil(cpu_seconds), seed))
    found = "; ".join(
        f"{name} {', '.join(f'{each:.3f}' for each in values)}"
        for name, values in (("our PPO", ours), ("OpenSpiel's NFSP", theirs))
    )
    yield f"Leduc's exploitability after {seconds} CPU s, for three seeds", found
    yield "the same after the default 3 minutes", f"{measure('leduc_ppo', 1, 180, 0)[0]:.3f}"
    for number, name in enumerate(CLASSICS):
        rate, low, high = measure("classic_against_random", 1, number, seconds)
        work = f"PettingZoo's {name} against `random`, after {seconds} s"
        yield work, f"{rate:.1%} ({low:.1%} to {high:.1%})"
    yield from measure("connect_four", 2)


def solver() -> Iterator[Row]:
    work = "an iteration of `solve` on Leduc"
    theirs, ours = side_by_side(("open_spiel_iterations", 1), ("leduc_iterations", 1))
    yield against(work, ours, "OpenSpiel's C++ CFR+", theirs)
    if measure("lite_efg_iterations", 1):  # if it is installed
        theirs, ours = side_by_side(("lite_efg_iterations", 1), ("leduc_iterations", 1))
        yield against(work, ours, "LiteEFG's CFR+", theirs)
    seconds, peak, reached = measure("miniature", 1)
    yield f"the miniature to exploitability {reached:.4f}", f"{seconds:.1f} s, {peak:.0f} MB"


def main() -> None:
    parts = {
        part.__name__: part
        for part in (
            engine,
            aec,
            adapters,
            users_agents,
            training,
            start_up,
            scale,
            arena,
            programs,
            table,
            kingdom_war,
            kingdom_war_release,
            kingdom_war_memory,
            strength,
            other_games,
            solver,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if strays := set(chosen) - set(parts):
        parser.error(f"unknown part {strays.pop()!r}")
    packages = (
        "numba",
        "torch",
        "sb3-contrib",
        "pettingzoo",
        "pgx",
        "jax",
        "envpool",
        "open-spiel",
    )
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"{platform.machine()}, Python {platform.python_version()}, {versions}\n")
    print("| work | measured |\n|---|---|")
    for name in chosen:
        for work, found in parts[name]():
            print(f"| {work} | {found} |", flush=True)


if __name__ == "__main__":
    main()
