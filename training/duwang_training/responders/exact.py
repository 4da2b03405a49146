"""`exploit` by the solver."""

import os
from pathlib import Path

from duwang_agents.origins import mismatches
from duwang_agents.players import players_of
from duwang_agents.program_agent import ProgramAgent
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike
from duwang_env.core.nodes import Nodes
from duwang_env.core.spec import GameSpec
from duwang_training.jobs import progress as progress_bar
from duwang_training.reports.folders import new_file, write_new
from duwang_training.responders.results import ExactExploitResult
from duwang_training.solver.exploit import best_responses, worst_mistakes
from duwang_training.solver.policies import policies_of, strategy_in
from duwang_training.solver.solve import DEFAULT_TARGET
from duwang_training.solver.tree import Tree, build
from duwang_training.stats.intervals import Estimate


def exact_exploit(
    agent: AgentLike,
    game: GameSpec,
    out: PathLike | None,
    seed: int,
    max_nodes: int | None,
    progress: bool,
    insists: bool,
) -> ExactExploitResult | None:
    """Unless it `insists`, an agent or a tree that cannot be measured gives None."""
    name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else None
    driver = AgentDriver(agent, game, name)
    file = None if out is None else new_file(Path(out, "exploit.json"))
    driver.reset(seed)  # an agent that refuses these rules says so before the long part
    try:
        if driver.traits.resamples:
            raise InputError(f"{driver.name} searches, so its policy cannot be read")
        tree = build(game, max_nodes, progress)
        if not insists:
            _check_shown_all(driver, tree)
        with progress_bar.bar(f"asking {driver.name}", 1, shown=progress) as bar:
            policies = policies_of(tree, driver, seed, bar)
            bar.move_to(1, "")
    except InputError as error:
        if insists:
            raise
        notice(f"learning a response, since there is no exact one: {error}")
        return None
    responses, (low, high) = best_responses(tree, policies), game.reward_range
    gain = sum(responses) / 2
    # Even an equilibrium could gain against one response, but would then lose to another.
    has_mistakes = strategy_in(driver) is None and gain > DEFAULT_TARGET
    result = ExactExploitResult(
        game=game,
        seed=seed,
        mismatches=mismatches([agent], game),
        agent=driver.name,
        exact=True,
        exploitability=gain,
        lower_bound=max(gain, 0.0) / (high - low or 1),
        responder="best response",
        gain=Estimate(gain, gain, gain),
        best_responses=responses,
        information_sets=tree.information_sets,
        mistakes=worst_mistakes(tree, policies) if has_mistakes else [],
    )
    if file:
        write_new(file, result.to_json())
    return result


def _check_shown_all(driver: AgentDriver, tree: Tree) -> None:
    """An agent that is shown less than in a match is not the agent that plays one."""
    views, events = driver.wants_views, driver.wants_events
    if isinstance(driver.agent, ProgramAgent):
        fields, first = driver.agent.start().fields, tree.seats[0]
        is_derived = players_of(tree.game).views(first.observations[:1], first.masks[:1])
        views, events = "view" in fields and not is_derived, "events" in fields
    if views or (events and type(tree.root).events is Nodes.events):
        raise InputError(f"{driver.name} reads views or events, which this game's tree lacks")
