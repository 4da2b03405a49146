"""The whole report on a game, beside a control if there is one.

`balance` checks the request and makes the arms. In each, `experiment` lets the players adapt, and
then plays the matches that `everything` lists. `balance_report` says what the figures support.
"""

import dataclasses
from collections.abc import Mapping, Sequence

from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env import InputError
from duwang_env.core.errors import notice, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike
from duwang_training.jobs.job import Job
from duwang_training.jobs.progress import Shown
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm, new_to
from duwang_training.lab.balance_report import BalanceResult, balance_report
from duwang_training.lab.exact import is_small
from duwang_training.lab.experiment import effort, experiment
from duwang_training.lab.folder import report_run
from duwang_training.lab.game import Lab, lab_of
from duwang_training.lab.matchups import MatchupsLike
from duwang_training.lab.mechanics import MechanicsLike
from duwang_training.lab.plan import Plan, planned, with_mechanics
from duwang_training.lab.players import StartingPoint, starting_point

_GAMES_IF_EXACT = 2000  # of a seating whose win rate is solved, for its length and counters


def balance(
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: object = None,
    control: object = None,
    preset: str | None = None,
    mechanics: MechanicsLike | None = None,
    matchups: MatchupsLike | None = None,
    exact: bool = True,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    agent: Agent | PathLike | None = None,
    draft: str | None = None,
    general: str | Sequence[str] | None = None,
    card: str | Sequence[str] | None = None,
    control_content: object = None,
    seed: int = 0,
    lang: str = "en",
    workers: int | None = None,
    ray: str | None = None,
    progress: Shown = False,
) -> BalanceResult:
    """Write a game's balance report. If it is stopped, the same call finishes it.

    It gives each seat's chances, the game's length and endings, its own figures, and what each
    mechanic costs. A small game is solved. For any other, players are trained from nothing, or in
    Duwang retrained for the rules. In Kingdom War one agent plays every seat as it is.

    Args:
        out: A new or empty folder for the report. By default, one under `runs/`.
        game: Any, as `load_game` takes it. By default, that of `start` or `agent`, or Duwang.
        rules: The game's rules, or a dict of changes from its defaults. By default, those that
            `start` or `agent` was made for.
        control: Rules to compare with. Except in Kingdom War, changed rules are compared with the
            defaults if it is left out.
        preset: "quick"; "full" for more seeds, steps and games; or for Duwang "instant", an
            estimate with no retraining, which refuses rules that are new to the start. By default
            "quick", but "instant" for matchups that `master` has met, unless you give `seeds`,
            `steps` or `start`.
        mechanics: Those to retrain without, in place of the preset's. Except in Duwang, one may be
            made of moves, by name or number: `["heal=2,5"]` or `{"heal": [2, 5]}`. Up to 32.
        matchups: A rule that lists one value for each seat, with the values to set against each
            other, as in `{"heroes": ["a", "b", "c"]}`. It gives the figures `matchup.A.B`. By
            default, in Duwang, the whole roster if the rules choose no characters from it.
        exact: Whether to solve a game that is small enough, in place of training players.
        seeds: How many players to retrain, from 2 to 1,000.
        steps: The most decisions of retraining for each, up to 10 billion.
        games: Those in each of a seed's main matches, up to 1,000,000. Where nobody is retrained,
            those in all, up to 10,000,000.
        start: The shipped agent or checkpoint to retrain. By default, "master" for Duwang, and
            otherwise a new network.
        agent: One to play every seat as it is, with no training; not for Duwang. In Kingdom War it
            is "master" by default.
        draft: For Kingdom War, who picks the generals: "random" (the default) or "agent".
        general: For Kingdom War, the name of a general to measure against a plain one, or several
            names, or "all" for the roster alone.
        card: Likewise a kind of card to measure against a blank, or several, or "all" for the deck.
        control_content: Content to compare with, or its name or file.
        seed: Of all the training and deals.
        lang: The report's language, "en" or "zh".
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to work on instead.
        progress: Show a progress bar; or a function, which is told the share that is done.

    Returns:
        A `BalanceResult`.

    Example:
        >>> tiny = balance(rules={"start_hp": 2}, seeds=2, steps=0, games=4, workers=1)
        >>> tiny.figures["turns"].value < tiny.control.figures["turns"].value
        True
    """
    spec, seed = game_for([start, agent], game, rules), whole_number("seed", seed, 0)
    lab = lab_of(spec)
    if matchups is None:
        matchups = lab.usual_matchups()
    if matchups is None:
        spec.notice_unused_rules()
    if preset is None:
        asks_for_training = any(each is not None for each in (seeds, steps, start))
        preset = "instant" if not asks_for_training and _can_estimate(lab, matchups) else "quick"
    plan = planned(
        lab, preset, seeds, steps, games, draft, exact=exact, agent=agent, matchups=matchups
    )
    plan = with_mechanics(plan, lab, mechanics)
    plan = dataclasses.replace(plan, roster=general is not None or card is not None)
    begun = starting_point(lab, plan, start, agent)
    if control is None and lab.implied_control and not plan.matchups and _is_variant(spec, rules):
        control = {}
    compared = _control_game(spec, control, control_content)
    arms = report_arms(spec, compared, begun, plan, seed, general, card)

    request = [each.game.setup() for each in arms], begun.name, general or (card and {"card": card})
    with report_run(out, "balance", request, plan, seed, lang, workers, ray, progress) as run:
        question = _matchup if plan.matchups else everything
        run.jobs.expect(effort(arms, question))
        studied, *controls = experiment(arms, question, run.jobs, follow_up=True)
        return run.write(*balance_report(run, studied, controls[0] if controls else None))


def _can_estimate(lab: Lab, matchups: MatchupsLike | None) -> bool:
    """Whether a table of matchups needs no retraining, which would be slow for so many seatings."""
    if matchups is None or not lab.instant_errors or is_small(lab.game):
        return False
    plan = planned(lab, "instant", matchups=matchups)
    checkpoint = starting_point(lab, plan).checkpoint
    return checkpoint is not None and not new_to(checkpoint, lab.game, plan)


def _is_variant(game: GameSpec, rules: object) -> bool:
    """Whether it has defaults to be compared with, at the same size of table. It may need its
    rules to be made at all, or have them in its name."""
    if not game.changes():
        return rules is not None
    try:
        usual = game.with_rules({"seats": game.seats} if "seats" in game.changes() else {})
    except InputError:
        return False
    return usual != game and usual.seats == game.seats


def _control_game(game: GameSpec, rules: object, content: object) -> GameSpec | None:
    """Whichever of the two is left out is the same as the game's."""
    if rules is None and content is None:
        return None
    if isinstance(rules, Mapping) and "seats" in game.changes():
        rules = {"seats": game.seats, **rules}  # another size of table would change every figure
    control = game if content is None else game.with_content(content)
    control = control.with_rules(game.rules if rules is None else rules)
    if control.seats != game.seats:
        notice(f"the control has {control.seats} seats, and the game has {game.seats}")
    return control


def report_arms(
    game: GameSpec,
    control: GameSpec | None,
    start: StartingPoint,
    plan: Plan,
    seed: int,
    general: object = None,
    card: object = None,
) -> list[Arm]:
    """The game's arm, and then any control's, with independent seeds.

    A game that is studied alone is seeded as a control, so later reports on its variants reuse it.
    """
    games = {"variant": game, "control": control} if control else {"control": game}
    return [Arm(e, start, plan, derive(seed, role), general, card) for role, e in games.items()]


def _matchup(arm: Arm) -> list[Job]:
    """The matches of one seating, in a table of matchups."""
    decided = arm.exact and "first_player_win_rate" in arm.exact.figures
    games = min(arm.plan.games, _GAMES_IF_EXACT) if decided and not arm.plan.fixed_games else 0
    jobs = matches.self_play(arm, games) + matches.strength(arm, games // 4)
    when = "before" if arm.plan.adapt == "given" else "after"
    for mechanic in arm.plan.retrained or arm.plan.mechanics or ():
        jobs += matches.cost(arm, mechanic, when)
    return jobs


def everything(arm: Arm) -> list[Job]:
    """The matches of a balance report."""
    if arm.components:  # which play their own
        return []
    plan, jobs = arm.plan, list[Job]()
    for mechanic in plan.retrained:
        jobs += matches.cost(arm, mechanic, "after")
    jobs += matches.self_play(arm, examples=True)
    if plan.instant:
        return jobs
    for mechanic, restriction in arm.lab.mechanics.items():
        if restriction.applies_under(arm.game.rules) or mechanic in plan.retrained:
            jobs += matches.cost(arm, mechanic, "before")
    return jobs + matches.strength(arm) + arm.lab.measurements(arm)
