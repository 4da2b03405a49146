"""`exploit` without the solver: make responders, pick one on some deals, and score it on others."""

from dataclasses import astuple

from threadpoolctl import threadpool_limits

from duwang_agents import load
from duwang_agents.players import GREEDY
from duwang_env import InputError
from duwang_env.core.driver import Agent, AgentDriver
from duwang_env.core.errors import notice
from duwang_env.core.seeds import derive
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.outcomes import RunningOutcomes
from duwang_training.arena.schedule import Schedule, match_lineups
from duwang_training.arena.scoring import AnyScore, default_deals, played_score, score
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.opponents import check_plays
from duwang_training.ppo.run import Run
from duwang_training.reports.keeping import write_keeping
from duwang_training.responders import search
from duwang_training.responders.beliefs import learn_beliefs
from duwang_training.responders.budget import MOVES_A_STEP, Budget
from duwang_training.responders.practice import Practice
from duwang_training.responders.results import ExploitResult, TableExploitResult, Trial
from duwang_training.responders.survey import FEWEST_SEARCHED, SHARES, survey
from duwang_training.responders.table import TableResponder
from duwang_training.stats.intervals import Estimate

_MOST_DEALS = 2_000_000  # to score by default


def learned_exploit(
    run: Run,
    target: GuardedAgent,
    minutes: float | None,
    deals: int | None,
    device: str,
    threads: int | None,
    progress: bool,
) -> ExploitResult | TableExploitResult:
    """`minutes` are those of the whole work, if they are new to the planned run."""
    game, state, seed = run.game, run.state, run.state.seed
    whole = Budget(60 * (minutes or state.budget_minutes or 0), is_seconds=True)
    if state.budget_steps:
        whole = Budget(MOVES_A_STEP * state.budget_steps, is_seconds=False)
    with threadpool_limits(1):
        second, moves_a_deal = survey(target, whole, derive(seed, "survey"))
    shares = SHARES[second]
    # A run stores only its network's part of the time, from which the whole follows.
    if minutes:
        state.budget_minutes = minutes * shares.network
    elif whole.is_seconds:
        whole = whole.part(1 / shares.network)
    surveyed = target.take_faults()
    trained = run.train(device, threads, progress)

    responders: dict[str, Agent] = {"network": load(f"{trained.checkpoint}{GREEDY}", game=game)}
    if second:
        with (
            progress_bar.bar(f"making the {second}", 1, shown=progress) as bar,
            threadpool_limits(1),
        ):
            responders[second] = _second(second, run, target, whole.part(shares.second, bar))

    trials, affordable = [], {}
    for (name, responder), share in zip(responders.items(), shares.trials, strict=True):
        with progress_bar.bar(f"trying the {name}", 1, shown=progress) as bar:
            budget = whole.part(share, bar)
            cost = moves_a_deal * (search.SLOWDOWN if name == "search" else 1)
            tried, spent = _try(responder, target, seed, budget, cost, deals or _MOST_DEALS)
        trials.append(Trial(name, tried.games, _gain(tried)))
        affordable[name] = int(tried.games / game.seats / spent * shares.scoring / share)
    # A search that has turned out slow could show nothing, and leads only by luck.
    able = [each for each in trials[1:] if affordable[each.responder] >= FEWEST_SEARCHED]
    picked = max([trials[0], *able], key=lambda each: each.gain.value).responder
    deals = deals or min(max(affordable[picked], default_deals(game) // 2), _MOST_DEALS)

    in_training = surveyed + state.faults + target.take_faults()
    with progress_bar.bar(f"scoring the {picked}", deals, shown=progress) as bar:
        sides, fresh = [responders[picked], target], derive(seed, "scoring")
        figures = played_score(game, sides, fresh, deals, advance=bar.advance)
    check_plays(target.name, conduct := target.take_faults())
    result = (ExploitResult if game.seats == 2 else TableExploitResult)(
        game=game,
        seed=seed,
        mismatches=trained.mismatches,
        agent=target.name,
        exact=False,
        exploitability=max(0.0, _gain(figures).low),
        lower_bound=max(0.0, figures.edge.low),
        responder=picked,
        gain=_gain(figures),
        trials=trials if second else [],
        conduct=conduct,
        conduct_in_training=in_training,
        started_from=state.started_from,
        training=trained,
        **vars(figures),
    )
    path = run.folder / "exploit.json"
    write_keeping(path, result.to_json(), lambda stored: stored["training"]["steps"])
    return result


def _gain(figures: AnyScore) -> Estimate:
    low, high = figures.reward_range
    return Estimate(*((high - low) * each for each in astuple(figures.edge)))


def _second(name: str, run: Run, target: GuardedAgent, budget: Budget) -> Agent:
    """A table or a search, on top of the run's network."""
    game, seed = run.game, derive(run.state.seed, name)
    if name == "table":
        table = TableResponder(load(f"{run.folder}{GREEDY}", seed=seed, game=game))
        table.learn(Practice(target, game.block_deals, seed), budget, seed)
        return table
    network, beliefs = load(run.folder, seed=seed, game=game), None
    if not game.perfect_information:
        try:
            beliefs = learn_beliefs(Practice(target, 64, seed), network, budget, seed)
        except InputError as error:
            notice(f"the search will infer nothing from the agent's play: {error}")
    return search.SearchResponder(network, target, beliefs)


def _try(
    responder: Agent, target: GuardedAgent, seed: int, budget: Budget, cost: float, most: int
) -> tuple[AnyScore, float]:
    """Its figures on as many of the picking deals as the budget allows, at `cost` moves each, and
    the share of the budget that they took."""
    game, outcomes = target.game, RunningOutcomes()
    schedule = Schedule(game, derive(seed, "picking"), match_lineups(game))
    sides, done, size = [AgentDriver(responder, game), target], 0, 2
    while size > 0:
        outcomes.add(schedule.play_block(sides, range(done, done + size)))
        done += size
        spent = budget.spent(done * cost)
        size = min(int(done / spent) - done, 3 * done, most - done, game.block_deals)
    return score(game, outcomes.total()), spent
