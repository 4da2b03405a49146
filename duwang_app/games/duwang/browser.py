"""Duwang in a browser: what the page in static/ is sent, and what it may ask for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from duwang_app.games.duwang.coach import Advice, Coach
from duwang_app.games.duwang.help import help_topics
from duwang_app.games.duwang.human_game import AgentMenu, HumanGame, reminder
from duwang_app.games.duwang.prompts import prompt_for
from duwang_app.games.duwang.review import explain
from duwang_app.games.duwang.rule_form import MOST_TURNS, check_form, form_layout
from duwang_app.games.duwang.workbench import DuwangWorkbench
from duwang_app.locales import LANGUAGES, load_messages
from duwang_app.web.site import ApiRequest, StaleError
from duwang_env import InputError
from duwang_env.core.files import convert
from duwang_env.duwang.rules import FULL_DECK
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import Viewer
from duwang_env.duwang_v0 import Replay, Rules, replay

_VIEWERS: dict[str, Viewer] = {"0": 0, "1": 1, "referee": "referee"}


class NewGame(msgspec.Struct, forbid_unknown_fields=True):
    """One agent is an opponent. Two play each other."""

    agents: Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]
    seat: Literal[0, 1] | None = None
    seed: int | None = None
    rules: dict[str, Any] = {}


class Move(msgspec.Struct, forbid_unknown_fields=True):
    at: int  # the person's moves so far; counting the opponent's would show when it was asked
    move: str


def check_length(rules: Rules) -> Rules:
    if rules.max_turns > MOST_TURNS:
        raise InputError(f"max_turns must be at most {MOST_TURNS} in the browser")
    return rules


def _state(game: HumanGame, request: ApiRequest) -> dict[str, Any]:
    messages, over = load_messages("duwang", request.language), game.over
    names = game.names(messages)
    viewer: Viewer = "referee" if game.seat is None else game.seat
    if request.viewer is not None:
        if request.viewer not in _VIEWERS:
            raise InputError("viewer must be 0, 1 or referee")
        viewer = _VIEWERS[request.viewer]
    return {
        "at": len(game.choices),
        "seat": game.seat,
        "viewer": viewer,
        "names": names,
        "title": game.title,
        "unfamiliar": game.unfamiliar(messages),
        # A whole deck goes without saying, which spares every reply a list of 52 cards.
        "rules": {name: each for name, each in vars(game.game.rules).items() if each != FULL_DECK},
        "frames": [
            vars(frame) | {"line": frame.line.text(messages, names), "kind": frame.line.key}
            for frame in game.frames(viewer)[request.since :]
        ],
        "prompt": None if over else prompt_for(game.game, int(viewer), messages),
        "ending": game.ending(messages) if over else None,
        "closing": game.closing_lines(messages) if over else [],
        # The seed would give away every card.
        "seed": str(game.seed) if over and game.seed is not None else None,
    }


def _check_current(game: HumanGame, at: int | None) -> None:
    if at not in (None, len(game.choices)):
        raise StaleError("the game has moved on since that move was chosen")


def _move(game: HumanGame, request: ApiRequest) -> dict[str, Any]:
    move = convert(request.body, Move, "move")
    _check_current(game, move.at)
    game.play(move.move)
    return _state(game, request._replace(viewer=None))


def _resign(game: HumanGame, request: ApiRequest) -> dict[str, Any]:
    _check_current(game, request.at)
    game.resign()
    return _state(game, request._replace(viewer=None))


def _record(game: HumanGame, request: ApiRequest) -> dict[str, Any]:
    game.check_over("the record")
    return game.record()


def _check_rules(request: ApiRequest) -> dict[str, Any]:
    typed = convert(request.body, dict[str, Any], "rules")
    return check_form(typed, load_messages("duwang", request.language))


def _help(request: ApiRequest) -> list[dict[str, Any]]:
    topics = help_topics(Rules.from_dict(request.body), load_messages("duwang", request.language))
    return [topic._asdict() for topic in topics]


class Site:
    """The rules, seat, seed and language are only what the form for a new game suggests."""

    static = Path(__file__).with_name("static")

    def __init__(
        self,
        spec: DuwangSpec,
        agents: Sequence[str] = (),
        coach: str | None = None,
        seat: int | None = None,
        seed: int | None = None,
        language: str | None = None,
        replay: Replay | None = None,
    ) -> None:
        self._rules = check_length(spec.rules)
        self._menu, self._coach = AgentMenu(agents, spec), Coach(coach)
        self._seat, self._seed, self._language = seat, seed, language
        self.record = HumanGame.of_record(replay) if replay else None
        self.workbench = DuwangWorkbench(spec, check_length)
        self.routes = {
            ("GET", ""): _state,
            ("POST", "/moves"): _move,
            ("POST", "/resign"): _resign,
            ("GET", "/coach"): self._advice,
            ("GET", "/review"): self._review,
            ("GET", "/record"): _record,
        }
        self.page_routes = {("POST", "rules"): _check_rules, ("POST", "help"): _help}

    def setup(self) -> dict[str, Any]:
        return {
            "agents": self._menu.names,
            "rules": self._rules,
            "rule_form": form_layout(),
            "seat": self._seat,
            "seed": None if self._seed is None else str(self._seed),
            "language": self._language,
            "words": {language: load_messages("duwang", language) for language in LANGUAGES},
            "opening": "record" if self.record else None,
        }

    def new_game(self, body: Any) -> HumanGame:
        form = convert(body, NewGame, "game")
        rules = check_length(Rules.from_dict(self._rules.changes() | form.rules))
        if len(form.agents) == 1:
            return HumanGame.against(self._menu, form.agents[0], form.seat, rules, form.seed)
        return HumanGame.deal(self._menu, form.agents, rules, form.seed)

    def read_record(self, file: Path) -> HumanGame:
        return HumanGame.of_record(replay(file))

    def read_rules(self, file: Path) -> dict[str, Any]:
        return Rules.load(file).changes()

    def saved(self, game: HumanGame) -> dict[str, Any] | None:
        return game.saved()

    def restored(self, data: Mapping[str, Any]) -> HumanGame:
        return HumanGame.restored(self._menu, data)

    def reminder(self, data: Mapping[str, Any], language: str) -> str | None:
        return reminder(data, load_messages("duwang", language))

    def warm_up(self) -> None:
        HumanGame.deal(self._menu, ["champion", None], self._rules, 0)

    def _advice(self, game: HumanGame, request: ApiRequest) -> Advice:
        _check_current(game, request.at)
        return self._coach.advise(game.game.rules, **game.observe())

    def _review(self, game: HumanGame, request: ApiRequest) -> dict[str, Any]:
        if not game.over or game.seat is None:
            raise InputError("only a finished game that a person played has a review")
        review, winner = self._coach.review(game.game.rules, game.choices), game.winner()
        messages, rules = load_messages("duwang", request.language), game.game.rules
        return vars(review) | {
            "explained": [explain(each, game.choices, rules, messages) for each in review.mistakes],
            "frames": [choice.frame for choice in game.choices],
            "result": 0.5 if winner is None else float(winner == game.seat),
        }
