"""One timed piece of work per process: `python workloads.py NAME CORES [ARGUMENT...]`.

It prints its result as JSON. Imports are late so that they happen after the process is pinned.
"""

import itertools
import json
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import mean, median, quantiles
from typing import Any

import adapters
import other_games
import programs
import solving

SECONDS = 2.0


def _rate(work: Callable[[], int], seconds: float = SECONDS) -> float:
    work()
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        done += work()
    return done / elapsed


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def pgx_leduc(size: int) -> float:
    """Like `batch`: steps with restarts, observations and masks, on moves chosen beforehand."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first = state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    script = []
    for key in jax.random.split(jax.random.PRNGKey(1), 100):
        script.append((act_randomly(key, state.legal_action_mask), jax.random.split(key, size)))
        state = step(state, *script[-1])

    def replay() -> int:
        state = first
        for actions, keys in script:
            state = step(state, actions, keys)
        jax.block_until_ready(state)
        return size * len(script)

    return _rate(replay)


def envpool_leduc(size: int) -> float:
    """Like `pgx_leduc`. It steps in a thread of its own, so it is given a second core."""
    import envpool
    import numpy as np

    def make() -> Any:
        games = envpool.make_gymnasium("LeducHoldem-v1", num_envs=size, num_threads=1, seed=0)
        return games, games.reset()[1]

    (games, info), generator, script = make(), np.random.default_rng(0), []
    for _ in range(100):
        masks = info["legal_action_mask"]
        script.append(((1 + generator.random(masks.shape)) * masks).argmax(axis=1).astype(np.int32))
        info = games.step(script[-1])[-1]
    seconds = 0.0
    for _ in range(10):
        games = make()[0]
        start = time.perf_counter()
        for actions in script:
            games.step(actions)
        seconds += time.perf_counter() - start
    return 10 * size * len(script) / seconds


def _batch_replay(size: int, threads: int) -> Callable[[], int]:
    """Random games, replayed from their seed so that choosing the moves is not timed."""
    import numpy as np

    from duwang_env import duwang_v0

    games, generator = duwang_v0.batch(size, threads=threads), np.random.default_rng(0)
    step, script = games.reset(0), []
    for _ in range(min(300, 20_000_000 // size)):
        noise = generator.integers(1, 2**15, step.action_mask.shape, np.int16)
        script.append((noise * step.action_mask).argmax(axis=1))
        step = games.step(script[-1])

    def replay() -> int:
        nonlocal step
        step = games.reset(0)
        for actions in script:
            step = games.step(actions)
        return size * len(script)

    return replay


def batch(size: int) -> float:
    return _rate(_batch_replay(size, 1))


def batch_on_one_and_two_threads(size: int) -> tuple[float, float]:
    """In short turns, since a shared host's speed drifts by more than the effect's margin."""
    replays = [_batch_replay(size, threads) for threads in (1, 2)]
    one, two = zip(*([_rate(replay, 0.1) for replay in replays] for _ in range(9)), strict=True)
    return median(one), median(two)


def batch_megabytes(size: int) -> float:
    """Growth of the peak over a few steps, the caller's last two results included."""
    from duwang_env import duwang_v0

    def play(games: Any) -> float:
        step = games.reset()
        for _ in range(3):
            step = games.step(step.action_mask.argmax(axis=1))
        return _peak_megabytes()

    warm = play(duwang_v0.batch(1, seed=0))
    return play(duwang_v0.batch(size, seed=0)) - warm


def playouts() -> float:
    from duwang_env.duwang.engine.kernels import play_out
    from duwang_env.duwang.game_batch import DuwangBatch
    from duwang_env.duwang.rules import Rules, packed

    batch = DuwangBatch(1024, Rules())
    batch.seed(0)

    def play() -> int:
        batch.deal(batch.rows)
        return play_out(batch.states, packed(batch.rules), batch.logs)

    return _rate(play)


def _random_games(name: str) -> Callable[[], int]:
    """Each call plays one game of that AEC environment, and counts its decisions."""
    import pettingzoo

    import duwang_env  # noqa: F401  (registers the game)

    env, chooser = pettingzoo.make("aec", name), random.Random(0)
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else chooser.choice(seen["action_mask"].nonzero()[0]))
            decisions += not over
        return decisions

    return play


def aec() -> float:
    return _rate(_random_games("duwang/duwang-v0"))


def pettingzoo_leduc() -> float:
    return _rate(_random_games("classic/leduc_holdem-v4"))


def kingdom_war_and_holdem() -> list[float]:
    """They alternate five times a second, since a shared host's speed drifts within seconds."""
    plays = [_random_games(name) for name in ("duwang/kingdom_war-v0", "classic/texas_holdem-v4")]
    rounds = [[_rate(play, 0.2) for play in plays] for _ in range(75)]
    return [mean(rates) for rates in zip(*rounds, strict=True)]


def _cpu_rate(work: Callable[[], int], repeats: int) -> float:
    """The same amount of work, however fast the code is."""
    work()
    start = time.process_time()
    return sum(work() for _ in range(repeats)) / (time.process_time() - start)


def kingdom_war_games() -> float:
    """It must also run on the last release, as must `kingdom_war_vector`."""
    from duwang_agents import load
    from duwang_env import load_game
    from duwang_training.arena.schedule import Schedule

    game, seeds = load_game("kingdom-war"), itertools.count()
    agent = load("master", game=game)

    def play() -> int:
        schedule = Schedule(game, next(seeds), ((0,) * game.seats,))
        return schedule.play([agent], game.block_deals).deals

    return _cpu_rate(play, 5)


def kingdom_war_vector() -> float:
    import gymnasium
    import numpy as np

    env = gymnasium.make_vec("duwang_env:KingdomWar-v0", 16, opponent="heuristic")
    infos, luck = env.reset(seed=0)[1], np.random.default_rng(0)

    def step() -> int:
        masks = infos["action_mask"]
        infos.update(env.step((masks * luck.random(masks.shape)).argmax(axis=1))[-1])
        return env.num_envs

    return _cpu_rate(step, 100)


def kingdom_war_copies() -> list[float]:
    """Mean milliseconds to replay, copy and resample a game, over the moves of random games."""
    from duwang_env import kingdom_war_v0

    def timed(work: Callable[..., Any], *arguments: Any) -> float:
        start = time.perf_counter()
        work(*arguments)
        return 1000 * (time.perf_counter() - start)

    def replay(seed: int, moves: list[str]) -> None:
        again = kingdom_war_v0.Game(seed=seed)
        for move in moves:
            again.play(move)

    chooser, replays, copies, resamples = random.Random(0), [], [], []
    for seed in range(5):
        game, moves = kingdom_war_v0.Game(seed=seed), list[str]()
        while game.player is not None:
            copies.append(timed(game.copy))
            if len(moves) % 10 == 0:
                replays.append(timed(replay, seed, moves))
                resamples += [timed(game.resample, game.player, each) for each in range(10)]
            moves.append(chooser.choice(game.legal))
            game.play(moves[-1])
    return [mean(times) for times in (replays, copies, resamples)]


def kingdom_war_megabytes(games: int) -> tuple[float, float]:
    """The peak after a tenth of the games, and after all of them."""
    from duwang_env import kingdom_war_v0

    env, chooser, peaks = kingdom_war_v0.env(seats=3), random.Random(0), []
    for number in range(1, games + 1):
        env.reset(seed=number)
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else chooser.choice(seen["action_mask"].nonzero()[0]))
        if number in (games // 10, games):
            peaks.append(_peak_megabytes())
    return peaks[0], peaks[1]


def default_ppo() -> float:
    import gymnasium
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make("duwang_env:Duwang-v0"), device="cpu", seed=0)

    def learn() -> int:
        model.learn(model.n_steps)
        return model.n_steps

    return _rate(learn, 5)


def _train(**options: Any) -> Any:
    from duwang_training import train

    with tempfile.TemporaryDirectory() as folder:
        return train(folder, **options)


def self_play(seconds: int = 6, game: str = "duwang") -> float:
    """The default settings, but for the evaluations, which the peer does not make either."""
    settings = {"evaluations": 1, "evaluation_deals": 2}
    _train(game=game, steps=1, settings=settings)
    result = _train(game=game, minutes=seconds / 60, settings=settings)
    return result.steps / result.seconds


def kingdom_war_training(seconds: int) -> float:
    return self_play(seconds, "kingdom-war")


def training_megabytes() -> float:
    _train(minutes=0.2)
    return _peak_megabytes()


def strength(seed: int, seconds: int) -> float:
    from duwang_training import match, train

    with tempfile.TemporaryDirectory() as folder:
        train(folder, minutes=seconds / 60, seed=seed)
        return match(folder, "heuristic", games=10_000, seed=1000 + seed).win_rate.value


def match() -> float:
    import duwang_training

    return _rate(lambda: duwang_training.match("champion", "adept", games=4096).games)


def masters(exact: int) -> float:
    import duwang_agents
    import duwang_training

    agents = [duwang_agents.load("master") for _ in range(2)]
    sides = [each.exact() for each in agents] if exact else agents
    return _rate(lambda: duwang_training.match(*sides, games=4096).games)


def match_through_aec() -> float:
    import duwang_agents
    from duwang_env import duwang_v0

    env = duwang_v0.env()
    agents = [duwang_agents.load(name, seed=0) for name in ("champion", "adept")]
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        agents.reverse()
        for name in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            agent, arrays = agents[name == "player_1"], (array[None] for array in seen.values())
            env.step(None if terminated or truncated else agent.act(*arrays)[0])
        return 1

    return _rate(play)


def match_megabytes(games: int) -> float:
    import duwang_training

    duwang_training.match("champion", "adept", games=games)
    return _peak_megabytes()


def ladder_seconds() -> float:
    start = time.perf_counter()
    from duwang_training import tournament

    with tempfile.TemporaryDirectory() as folder:
        os.environ["DUWANG_CACHE"] = f"{folder}/cache"
        tournament("champion", ladder=True, out=f"{folder}/out")
    return time.perf_counter() - start


def search_milliseconds() -> tuple[float, float]:
    import duwang_agents
    from duwang_env import duwang_v0

    agent, games = duwang_agents.load("master+search", seed=0), duwang_v0.batch(1, seed=0)
    step, times = games.reset(), []
    for _ in range(550):
        start = time.perf_counter()
        actions = agent.act(step.observation, step.action_mask)
        times.append(1000 * (time.perf_counter() - start))
        step = games.step(actions)
    warm = times[50:]
    return mean(warm), quantiles(warm, n=100)[-1]


def table_milliseconds(pause: int) -> tuple[float, float]:
    """Fifty people play `champion` at once over HTTP, each pausing up to `pause` ms a move."""
    import http.client
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    def person(number: int) -> list[float]:
        chooser, times = random.Random(number), []
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def ask(path: str, body: object = None) -> Any:
            connection.request("POST" if body else "GET", path, body and json.dumps(body))  # type: ignore[arg-type]
            return json.load(connection.getresponse())

        while time.monotonic() < until:
            game = "/api/games/" + ask("/api/games", {"agents": ["champion"]})["game"]
            frames = len((state := ask(game))["frames"])
            while state["prompt"] and time.monotonic() < until:
                time.sleep(chooser.uniform(0, pause / 1000))
                move = {
                    "at": state["at"],
                    "move": chooser.choice(state["prompt"]["options"])["move"],
                }
                start = time.perf_counter()
                state = ask(f"{game}/moves?since={frames}", move)
                times.append(1000 * (time.perf_counter() - start))
                frames += len(state["frames"])
        return times

    command = [sys.executable, "-m", "duwang_app", "play", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = int(server.stdout.readline().split(":")[2].split("/")[0])
            until = time.monotonic() + 20
            with ThreadPoolExecutor(50) as people:
                times = [each for some in people.map(person, range(50)) for each in some]
        finally:
            server.terminate()
    return quantiles(times, n=20)[-1], len(times) / 20


def first_step() -> float:
    start = time.perf_counter()
    from duwang_env import duwang_v0

    env = duwang_v0.env()
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    return time.perf_counter() - start


def first_everything() -> float:
    """From import to having used every compiled function that playing needs."""
    start = time.perf_counter()
    first_step()
    from duwang_env import duwang_v0
    from duwang_training import match

    games = duwang_v0.batch(2)
    games.step(games.reset().action_mask.argmax(axis=1))
    duwang_v0.Game(position={"hands": [[], []]}).resample(0)
    match("heuristic", "random", games=4)
    return time.perf_counter() - start


if __name__ == "__main__":
    name, cores, *arguments = sys.argv[1:]
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    os.environ.update(OMP_NUM_THREADS=cores, OPENBLAS_NUM_THREADS=cores, JAX_PLATFORMS="cpu")
    workloads = vars(adapters) | vars(other_games) | vars(programs) | vars(solving) | globals()
    print(json.dumps(workloads[name](*map(int, arguments))))
