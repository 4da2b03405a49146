"""Duwang in a browser: what the page in static/ is sent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from duwang_app.games.duwang.coach import Advice, NetworkCoach, choices_in, explain
from duwang_app.games.duwang.help import help_topics
from duwang_app.games.duwang.presenter import DuwangPresenter, narrator_of
from duwang_app.games.duwang.rule_form import MOST_TURNS, check_file, check_form, form_layout
from duwang_app.games.duwang.workbench import DuwangWorkbench
from duwang_app.human_game import HumanGame, Viewer
from duwang_app.web.site import ApiRequest, Site, TableOptions, check_current
from duwang_env import InputError
from duwang_env.core.errors import one_of
from duwang_env.core.files import convert
from duwang_env.core.texts import LANGUAGES
from duwang_env.duwang.frames import frames_of
from duwang_env.duwang.narration import winner_of
from duwang_env.duwang.rules import FULL_DECK, by_seat
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang_v0 import Game, Rules, replay
from duwang_training.reports.words import Words

_VIEWERS: dict[str, Viewer] = {"0": 0, "1": 1, "referee": "referee"}


def _check_form(request: ApiRequest) -> object:
    return check_form(convert(request.body, dict[str, Any], "rules"), request.words)


def _help(request: ApiRequest) -> object:
    one_of("viewer", request.viewer, [None, "0", "1"])
    rules, seat = Rules.from_dict(request.body), int(request.viewer) if request.viewer else None
    return [topic._asdict() for topic in help_topics(rules, request.words, seat)]


class DuwangSite(Site[DuwangSpec, Game]):
    static = Path(__file__).with_name("static")
    takes_rules = True

    def __init__(self, presenter: DuwangPresenter, options: TableOptions) -> None:
        super().__init__(presenter, options)
        self._coach, self.workbench = NetworkCoach(options.coach), DuwangWorkbench(self)
        self.routes |= {("GET", "/coach"): self._advice, ("GET", "/review"): self._review}
        self.page_routes |= {("POST", "rules"): _check_form, ("POST", "help"): _help}

    def setup(self) -> object:
        seed = self.options.seed
        return {
            "agents": self.menu.names,
            "rules": self.presenter.game.rules,
            "rule_form": form_layout(),
            "seat": self.options.seat,
            "seed": None if seed is None else str(seed),
            "language": self.options.language,
            "words": {language: self.presenter.all_texts(language) for language in LANGUAGES},
            "opening": "record" if self.record else None,
        }

    def state(self, played: HumanGame[Game], request: ApiRequest) -> object:
        words, game, over, viewer = request.words, played.game, played.over, played.viewer
        if request.viewer is not None:
            one_of("viewer", request.viewer, list(_VIEWERS))
            viewer = _VIEWERS[request.viewer]
        if viewer != played.seat:
            played.check_over("another view")
        narrator = narrator_of(played, words)
        prompt = None if over else self.presenter.prompt(played, words)
        return {
            "at": played.moves_made,
            "seat": played.seat,
            "viewer": viewer,
            "names": narrator.names,
            "title": played.title,
            "unfamiliar": played.unfamiliar(words),
            # A whole deck goes without saying, which spares every reply a list of 52 cards.
            "rules": {
                name: each for name, each in game.rules.to_dict().items() if each != FULL_DECK
            },
            "full_hp": [each.start_hp for each in by_seat(game.rules)],
            "frames": [
                vars(frame) | {"line": narrator.line(frame), "kind": frame.line.key}
                for frame in frames_of(game, viewer)[request.since :]
            ],
            "prompt": prompt and vars(prompt) | {"decision": game.decision},
            "ending": self.presenter.ending(played, words) if over else None,
            "closing": narrator.closing_lines(game, played.stopped) if over else [],
            # The seed would give away every card.
            "seed": str(played.seed) if over and played.seed is not None else None,
        }

    def check_rules(self, game: DuwangSpec) -> None:
        if game.rules.max_turns > MOST_TURNS:
            raise InputError(f"max_turns must be at most {MOST_TURNS} in the browser")

    def read_rules(self, fields: Mapping[str, object], words: Words) -> Mapping[str, object]:
        return check_file(fields, words)

    def read_record(self, record: Path | Mapping[str, object]) -> HumanGame[Game]:
        replayed = replay(record)
        return HumanGame(replayed.game, replayed.players or (), replayed.title, replayed.stopped)

    def reminder(self, played: HumanGame[Game], words: Words) -> str:
        view = played.game.view(seat := played.asked_seat())
        hp, other, who = view.hp[seat], view.hp[1 - seat], played.players[1 - seat]
        return words("page.unfinished", who=who, turn=view.turn, hp=hp, other=other)

    def _advice(self, played: HumanGame[Game], request: ApiRequest) -> Advice:
        check_current(played, request.at)
        return self._coach.advise(played.game.rules, **played.game.observe(played.asked_seat()))

    def _review(self, played: HumanGame[Game], request: ApiRequest) -> object:
        if not played.over or played.seat is None:
            raise InputError("only a finished game that a person played has a review")
        choices, rules = choices_in(played), played.game.rules
        review, winner = self._coach.judge(rules, choices), winner_of(played.game, played.stopped)
        return vars(review) | {
            "explained": [explain(each, choices, rules, request.words) for each in review.mistakes],
            "frames": [choice.frame for choice in choices],
            "result": 0.5 if winner is None else float(winner == played.seat),
        }
