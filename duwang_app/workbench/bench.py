"""What the workbench page may ask for. A request gives rules, and never a size or a file."""

import functools
import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from duwang_app.human_game import HumanGame
from duwang_app.web.site import ApiRequest, Site
from duwang_app.workbench import confirming, estimating
from duwang_app.workbench.comparison import shown_metrics
from duwang_app.workbench.worker import Task, Worker
from duwang_env import InputError, MissingExtraError
from duwang_env.core.extras import require
from duwang_env.core.files import convert, read_mapping
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import LANGUAGES, catalogue
from duwang_training.jobs.job import source_digest
from duwang_training.lab.game import lab_of
from duwang_training.lab.matchups import Matchups, games_in, read_matchups
from duwang_training.lab.plan import planned
from duwang_training.lab.players import StartingPoint, starting_point
from duwang_training.reports.words import Words

# The table comes first, then an estimate, for which somebody waits, and last a confirmation.
ESTIMATE_NICENESS, CONFIRM_NICENESS = 10, 19
ESTIMATE_GAMES: int | None = None  # the preset's
CONFIRM_OPTIONS: Mapping[str, Any] = {"preset": "quick"}
MOST_REPORTS = 50
_ID_LENGTH = 12
_PREFIX, _PAGE = "workbench-", "report.html"


class _Variant(msgspec.Struct, forbid_unknown_fields=True):
    rules: dict[str, Any]  # the changes from the defaults


class _Example(_Variant):
    kind: str


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_ID_LENGTH]


def _can_confirm() -> bool:
    try:
        require("train")
    except MissingExtraError:
        return False
    return True


def _status(task: Task, words: Words) -> dict[str, object]:
    died = task.status == "failed" and not task.error
    return {"status": task.status, "error": words("page.died") if died else task.error}


class Workbench(ABC):
    """At most one estimate and one confirmation run at a time. No process starts until asked."""

    locales: Path  # the page's catalogue, with a title `example.KIND` for each example game

    def __init__(self, site: Site[Any, Any]) -> None:
        self._site, self._lab, self._lock = site, lab_of(site.presenter.game), threading.Lock()
        self._estimates: dict[str, Task] = {}  # by variant's id, the least recently started first
        self._estimator: Worker | None = None
        self._confirmation: tuple[GameSpec, Worker] | None = None  # the latest
        self._confirming_lock = threading.Lock()  # stopping one takes a moment
        site.page_routes |= {
            ("GET", "workbench"): self._setup,
            ("POST", "workbench/estimate"): self._estimate,
            ("POST", "workbench/state"): self._state,
            ("POST", "workbench/confirm"): self._confirm,
            ("POST", "workbench/stop"): self._stop,
            ("POST", "workbench/example"): self._example,
        }

    @abstractmethod
    def outside(self, game: GameSpec, words: Words) -> list[str]:
        """The ways in which the rules are new to the agent. With any, there is no estimate."""

    def _matchups(self, game: GameSpec) -> Matchups | None:
        asked = lab_of(game).usual_matchups()
        return read_matchups(asked, lab_of(game)) if asked else None

    def _outside(self, game: GameSpec, words: Words) -> list[str]:
        games = games_in(lab_of(game), self._matchups(game))
        return list(dict.fromkeys(each for one in games for each in self.outside(one, words)))

    def _texts(self, language: str) -> dict[str, str]:
        """The page's own, and each figure's label as a report has it."""
        label, metrics = self._lab.words(language).label, shown_metrics(self._lab).items()
        labels = {f"metric.{name}": label(each.figure) for name, each in metrics}
        return catalogue(self.locales, language) | labels

    def _words(self, request: ApiRequest) -> Words:
        language = request.words.language
        texts = {**self._site.presenter.all_texts(language), **catalogue(self.locales, language)}
        return Words(language, texts)

    @functools.cached_property
    def start(self) -> StartingPoint:
        return starting_point(self._lab, planned(self._lab, "instant"))

    @functools.cached_property
    def _edition(self) -> str:
        """It changes with the code or the agent, either of which makes old figures stale."""
        return _digest(f"{source_digest()}{self.start.name.sha256}")

    def _id(self, game: GameSpec) -> str:
        return _digest(f"{self._edition}{game.fingerprint()}")

    def _folder(self, variant_id: str) -> Path:
        return Path("runs", _PREFIX + variant_id)

    def _game(self, request: ApiRequest, shape: type[_Variant] = _Variant) -> GameSpec:
        game = self._lab.game.with_rules(convert(request.body, shape, "request").rules)
        self._site.check_rules(game)
        return game

    def _setup(self, _: ApiRequest) -> dict[str, object]:
        return {
            "edition": self._edition,
            "agent": self._lab.start,
            "units": {name: each.unit.name for name, each in shown_metrics(self._lab).items()},
            "can_confirm": _can_confirm(),
            "words": {language: self._texts(language) for language in LANGUAGES},
        }

    def _estimate(self, request: ApiRequest) -> dict[str, object]:
        if self._outside(game := self._game(request), self._words(request)):
            return self._state(request)
        with self._lock:
            task = self._estimates.pop(variant_id := self._id(game), Task(status="stopped"))
            if task.status != "working":
                if not (self._estimator and self._estimator.alive):
                    self._estimator = Worker(ESTIMATE_NICENESS)
                asked = lab_of(game).usual_matchups()
                plan = planned(lab_of(game), "instant", games=ESTIMATE_GAMES, matchups=asked)
                work = estimating.estimate_matchups if asked else estimating.estimate
                # Even a finished one is asked for again, since that stops the work before it.
                task = self._estimator.start(Task(task.latest), work, game, plan)
            self._estimates[variant_id] = task
            if len(self._estimates) > estimating.MOST_VARIANTS:
                del self._estimates[next(iter(self._estimates))]
        return self._state(request)

    def _confirm(self, request: ApiRequest) -> dict[str, object]:
        game, words = self._game(request), self._words(request)
        folder = self._folder(self._id(game))
        if not _can_confirm():
            raise InputError(words("page.needs_train"))
        with self._confirming_lock:
            if self._confirmation and self._confirmation[1].task.status == "working":
                if self._confirmation[0].rules != game.rules:
                    raise InputError(words("page.one_at_a_time"))
            elif not (folder / _PAGE).exists():
                if len(set(folder.parent.glob(f"{_PREFIX}*")) - {folder}) >= MOST_REPORTS:
                    raise InputError(words("page.too_many_reports", most=MOST_REPORTS))
                self._end_confirmation()
                worker = Worker(CONFIRM_NICENESS, once=True)
                options = {**CONFIRM_OPTIONS, "lang": words.language}
                options["matchups"] = lab_of(game).usual_matchups()
                worker.start(Task(0), confirming.confirm, game, folder, options)
                self._confirmation = game, worker
        return self._state(request)

    def _end_confirmation(self) -> None:
        if self._confirmation:
            self._confirmation[1].close()

    def _stop(self, request: ApiRequest) -> dict[str, object]:
        self._game(request)  # a bad request stops nothing
        with self._confirming_lock:
            self._end_confirmation()
        return self._state(request)

    def _state(self, request: ApiRequest) -> dict[str, object]:
        game, words = self._game(request), self._words(request)
        # Before the report is looked for, so that a finished task always comes with its report.
        confirmation = self._confirmation_state(words)
        return {
            "edition": self._edition,
            "id": self._id(game),
            "reports": self._reports(),
            "rules": game.changes(),
            "file": lab_of(game).rules_files()["rules.toml"],
            "has_matchups": bool(lab_of(game).usual_matchups()),
            "estimate": self._estimate_state(game, words),
            "confirmation": confirmation,
            "confirmed": self._confirmed(game, words),
        }

    def _reports(self) -> list[str]:
        """The ids of the variants that have one."""
        pages = Path().glob((self._folder("[0-9a-f]" * _ID_LENGTH) / _PAGE).as_posix())
        return sorted(page.parent.name.removeprefix(_PREFIX) for page in pages)

    def _estimate_state(self, game: GameSpec, words: Words) -> dict[str, object]:
        if reasons := self._outside(game, words):
            return {"status": "outside", "outside": reasons}
        if not (task := self._estimates.get(self._id(game))):
            return {"status": "unasked"}  # of this server, though the page may have asked another
        state = _status(task, words)
        if latest := task.latest:
            state |= latest | {"examples": list(latest["examples"])}
        return state

    def _confirmation_state(self, words: Words) -> dict[str, object] | None:
        if not self._confirmation:
            return None
        game, worker = self._confirmation
        task = worker.task
        if task.status == "done" and self._id(game) not in self._reports():
            return None
        return _status(task, words) | {"rules": game.changes(), "progress": task.latest}

    def _confirmed(self, game: GameSpec, words: Words) -> dict[str, object] | None:
        variant_id, matchups = self._id(game), self._matchups(game)
        if not ((folder := self._folder(variant_id)) / _PAGE).exists():  # it is written last
            return None
        place = {"id": variant_id, "folder": folder.as_posix()}
        try:
            return place | confirming.confirmed(self._lab, folder, words.language, matchups)
        except InputError as error:
            return place | {"error": str(error)}

    def _example(self, request: ApiRequest) -> HumanGame[Any]:
        """One of the games behind the figures that the page shows."""
        game = self._game(request, _Example)
        variant_id, kind = self._id(game), request.body["kind"]
        if (title := f"example.{kind}") not in (words := self._words(request)):
            raise InputError(words("page.no_example"))
        if "examples" in (self._confirmed(game, words) or ()):
            record = read_mapping(self._folder(variant_id) / "games" / f"{kind}.json")
        else:
            latest = self._estimates.get(variant_id, Task()).latest
            if not (record := latest and latest["examples"].get(kind)):
                raise InputError(words("page.no_example"))
        return self._site.read_record(record | {"title": words(title)})

    def report_page(self, variant_id: str) -> Path | None:
        """That of a confirmation, if it is finished."""
        return self._folder(variant_id) / _PAGE if variant_id in self._reports() else None
