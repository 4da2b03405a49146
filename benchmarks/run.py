"""Measure Duwang beside its peers, and print a Markdown table. Keep the machine idle meanwhile."""

import argparse
import json
import math
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from statistics import mean, median
from typing import Any

from duwang_env.duwang.engine.state import STATE
from other_games import CLASSICS
from releases import FIRST_RELEASE, environment_of

ROUNDS = 3
Row = tuple[str, str, str, bool]  # work, what was measured, the target, and whether it holds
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


def against(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    def per_second(rate: float) -> str:
        if rate < 1e3:
            return f"{rate:.0f}/s"
        return f"{rate / 1e6:.2f} M/s" if rate > 1e6 else f"{rate / 1e3:.1f} k/s"

    found = f"{per_second(ours)}: {ours / theirs:.3g}× {peer} ({per_second(theirs)})"
    return work, found, f"{target:g}×", ours / theirs >= target


def engine() -> Iterator[Row]:
    works = ("pgx_leduc", 1, 1024), ("batch", 1, 1024), ("playouts", 1)
    leduc, ours, random_games = side_by_side(*works)
    one, two = measure("batch_on_one_and_two_threads", 2, 16384)
    yield against("batch of 1,024 with observation and mask", ours, "Pgx's Leduc", leduc, 3)
    yield against("batch of 16,384 on 2 threads", two, "the same on 1", one, 1.7)
    yield against("random playouts", random_games, "Pgx's Leduc", leduc, 8)


def aec() -> Iterator[Row]:
    leduc, ours = side_by_side(("pettingzoo_leduc", 1), ("aec", 1))
    yield against("AEC `env()`", ours, "PettingZoo's Leduc", leduc, 6)


def two_runs() -> float:
    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(lambda core: measure("self_play", 1, FIRST_CORE=core), "01"))


def training() -> Iterator[Row]:
    stock, ours = side_by_side(("default_ppo", 1), ("self_play", 1))
    yield against("self-play training", ours, "default MaskablePPO", stock, 40)
    rounds = [(measure("self_play", 1), measure("self_play", 2), two_runs()) for _ in range(ROUNDS)]
    one, two, apart = map(median, zip(*rounds, strict=True))
    work, found, _, holds = against("self-play on 2 cores", two, "the same on 1", one, 1.5)
    found += f", and {two / apart:.0%} of two separate runs"
    yield work, found, "1.5×, or 90%", holds or two >= 0.9 * apart
    peak = measure("training_megabytes", 2)
    yield "peak memory in training", f"{peak:.0f} MB", "under 2 GB", peak < 2000


def start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        cold = measure("first_everything", 1, NUMBA_CACHE_DIR=cache)
        warm = median(measure("first_step", 1, NUMBA_CACHE_DIR=cache) for _ in range(ROUNDS))
    yield "first compile, with the heuristic", f"{cold:.1f} s", "under 30 s", cold < 30
    yield "import and first step after that", f"{warm:.2f} s", "under 1.5 s", warm < 1.5


def scale() -> Iterator[Row]:
    yield "state of one game", f"{STATE.itemsize} bytes", "at most 256", STATE.itemsize <= 256
    sizes = (10_000, 100_000, 1_000_000)
    costs = {
        "ns a decision": [1e9 / measure("batch", 1, size) for size in sizes],
        "bytes a game": [1e6 * measure("batch_megabytes", 1, size) / size for size in sizes],
    }
    for unit, each in costs.items():
        found = f"{', '.join(f'{cost:.0f}' for cost in each)} {unit}"
        yield "batches of 10 k, 100 k, 1 M", found, "within 2×", max(each) < 2 * min(each)


def arena() -> Iterator[Row]:
    aec_rate, rate = side_by_side(("match_through_aec", 2), ("match", 2))
    found = f"{rate:,.0f} games/s: {rate / aec_rate:.0f}× the AEC env ({aec_rate:.0f})"
    yield "`champion` against `adept` on 2 cores", found, "1,500 games/s", rate >= 1500
    few, many = (measure("match_megabytes", 2, games) for games in (5000, 50_000))
    found = f"{few:.0f} MB, {many:.0f} MB"
    yield "peak memory of that match at 5 k and 50 k games", found, "flat", many < 1.05 * few
    seconds = measure("ladder_seconds", 2)
    yield "`champion` on the ladder", f"{seconds:.0f} s", "under a minute", seconds < 60
    average, worst = measure("search_milliseconds", 1)
    found = f"{average:.0f} ms on average, {worst:.0f} ms at the 99th percentile"
    yield "a move of `master+search`", found, "under 100 ms", worst < 100


def programs() -> Iterator[Row]:
    works = (("program_moves", 2, *each) for each in ((256, 0), (1, 0), (256, 1), (1, 1)))
    rate, singly, full, singly_full = side_by_side(*works)
    found = (
        f"{rate:,.0f} moves/s; {singly:,.0f} one game at a time; "
        f"with every field, {full:,.0f} and {singly_full:,.0f}"
    )
    yield "a trivial program, in a match", found, "5,000 moves/s", rate >= 5000


def table() -> Iterator[Row]:
    for pace, pause in {"two moves a second": 1000, "no pauses": 0}.items():
        with tempfile.TemporaryDirectory() as games:  # or they would crowd out a person's own
            slowest, rate = measure("table_milliseconds", 2, pause, DUWANG_GAMES=games)
        found = f"{slowest:.0f} ms at the 95th percentile, {rate:.0f} moves a second in all"
        yield f"50 games against `champion`, {pace}", found, "100 ms", slowest <= 100


def kingdom_war() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        released = environment_of(FIRST_RELEASE, Path(folder))
        theirs, their_holdem = measure("kingdom_war_and_holdem", 1, **released)
    ours, holdem = measure("kingdom_war_and_holdem", 1)
    work = "Kingdom War's AEC `env()`, 6 seats"
    _, found, target, holds = against(work, ours, "Texas Hold'em", holdem, 2.5)
    yield work, f"{found}; release {FIRST_RELEASE} {theirs / their_holdem:.3g}×", target, holds
    replay, copy, resample = measure("kingdom_war_copies", 1)
    found = f"{copy:.2f} ms: {replay / copy:.0f}× as fast as replaying it ({replay:.1f} ms)"
    yield "a copy of its game at each move", found, "faster", copy < replay
    found = f"{resample:.2f} ms: {replay / resample:.1f}× as fast as replaying it"
    yield "each of 10 resampled games for its mover", found, "faster", resample < replay
    few, many = measure("kingdom_war_megabytes", 1, 10_000)
    found = f"{few:.0f} MB, {many:.0f} MB"
    yield "its peak memory after 1 k and 10 k games of 3", found, "flat", many < 1.02 * few


def kingdom_war_training() -> Iterator[Row]:
    """Each side is timed over about as many moves, since ours learns from five seats of the six."""
    with tempfile.TemporaryDirectory() as folder:
        released = environment_of(FIRST_RELEASE, Path(folder))
        theirs = measure("kingdom_war_training", 1, 2, **released)
    ours = measure("kingdom_war_training", 1, 6)
    yield against("Kingdom War's training, in steps a CPU second", ours, FIRST_RELEASE, theirs, 5)


def strength() -> Iterator[Row]:
    """The first release needs 3 minutes to win 71%. Ours gets 40% of that, and must do as well."""
    with tempfile.TemporaryDirectory() as folder:
        sides = {
            "this version in 72 s": (72, {}),
            f"{FIRST_RELEASE} in 180 s": (180, environment_of(FIRST_RELEASE, Path(folder))),
        }
        for _, environment in sides.values():
            measure("strength", 2, 0, 1, **environment)  # compiles
        by_seed = [
            [measure("strength", 2, seed, seconds, **place) for seconds, place in sides.values()]
            for seed in range(3)
        ]
    ours, theirs = rates = list(zip(*by_seed, strict=True))
    found = "; ".join(
        f"{name} {mean(own):.1%} ({', '.join(f'{rate:.1%}' for rate in own)})"
        for name, own in zip(sides, rates, strict=True)
    )
    work, target = "against `heuristic` after training on 2 cores", "71%, and no less than it"
    yield work, found, target, mean(ours) >= max(0.71, mean(theirs))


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
    work = f"Leduc's exploitability after {seconds} CPU s, for three seeds"
    yield work, found, "below NFSP", median(ours) < median(theirs)
    for number, name in enumerate(CLASSICS):
        rate, low, high = measure("classic_against_random", 1, number, seconds)
        work = f"PettingZoo's {name} against `random`, after {seconds} s"
        yield work, f"{rate:.1%} ({low:.1%} to {high:.1%})", "above 50%", low > 0.5


def solver() -> Iterator[Row]:
    work = "an iteration of `solve` on Leduc"
    theirs, ours = side_by_side(("open_spiel_iterations", 1), ("leduc_iterations", 1))
    yield against(work, ours, "OpenSpiel's C++ CFR+", theirs, 50)
    if measure("lite_efg_iterations", 1):  # if it is installed
        theirs, ours = side_by_side(("lite_efg_iterations", 1), ("leduc_iterations", 1))
        yield against(work, ours, "LiteEFG's CFR+", theirs, 1)
    seconds, peak, reached = measure("miniature", 1)
    found, holds = f"{seconds:.0f} s, {peak:.0f} MB", seconds < 60 and peak < 1000
    yield "the miniature to exploitability 0.001", found, "60 s, 1 GB", holds and reached <= 0.001


def main() -> None:
    parts = {
        part.__name__: part
        for part in (
            engine,
            aec,
            training,
            start_up,
            scale,
            arena,
            programs,
            table,
            kingdom_war,
            kingdom_war_training,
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
    packages = ("numba", "torch", "sb3-contrib", "pettingzoo", "pgx", "jax")
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"{platform.machine()}, Python {platform.python_version()}, {versions}\n")
    print("| work | measured | target | holds |\n|---|---|---|---|")
    for name in chosen:
        for work, found, target, holds in parts[name]():
            print(f"| {work} | {found} | {target} | {'yes' if holds else '**no**'} |", flush=True)


if __name__ == "__main__":
    main()
