"""Any game in a browser: the page in static/ is sent what its presenter gives the terminal."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from duwang_app.human_game import HumanGame, P, Viewer
from duwang_app.presenter import G, Presenter, keyed
from duwang_app.web.site import ApiRequest, Site, TableOptions
from duwang_env import InputError
from duwang_env.core.errors import naming, one_of, whole_number
from duwang_env.core.files import read_mapping
from duwang_env.core.texts import LANGUAGES
from duwang_training.reports.words import Words


def _blocks(view: RenderableType) -> Iterator[dict[str, object]]:
    """A view as texts and tables, which the page lays out for its own width."""
    if isinstance(view, Group):
        for part in view.renderables:
            yield from _blocks(part)
    elif isinstance(view, Table) and view.show_header:
        rows = zip(*(map(_drawn, column.cells) for column in view.columns), strict=True)
        columns = [_drawn(column.header) for column in view.columns]
        yield {"text": _drawn(view.title or ""), "columns": columns, "rows": list(rows)}
    else:
        yield {"text": _drawn(view), "bold": isinstance(view, Text) and view.style == "bold"}


def _drawn(part: RenderableType) -> str:
    if isinstance(part, str | Text):
        return str(part)
    Console(file=(page := io.StringIO()), width=80, color_system=None, markup=False).print(part)
    return page.getvalue()


class PlainSite(Site[G, P]):
    static = Path(__file__).with_name("static")

    def __init__(self, presenter: Presenter[G, P], options: TableOptions) -> None:
        if options.coach is not None:
            raise InputError(f"--coach does not go with the page of {presenter.game.name}")
        super().__init__(presenter, options)

    def setup(self) -> object:
        seed = self.options.seed
        return {
            "game": self.presenter.game.environment.rpartition(":")[2],
            "seats": self.presenter.game.seats,
            "agents": self.menu.names,
            "seat": self.options.seat,
            "seed": None if seed is None else str(seed),
            "language": self.options.language,
            "words": {language: self.presenter.all_texts(language) for language in LANGUAGES},
            "opening": "record" if self.record else None,
        }

    def state(self, played: HumanGame[P], request: ApiRequest) -> object:
        presenter, words, over = self.presenter, request.words, played.over
        # The number of moves would tell how often the others were asked.
        steps = len(played.game.record()["moves"]) if over else None
        shown = played
        if request.viewer is not None or request.step is not None:
            played.check_over("another view")
            shown = self._looked_back(played, request, steps or 0)
        prompt = None if over else presenter.question(played, words)
        ending = over and request.step in (None, steps)
        return {
            "at": played.moves_made,
            "seat": played.seat,
            "viewer": shown.viewer,
            "names": played.seat_names(words),
            "title": played.title,
            "unfamiliar": played.unfamiliar(words),
            "view": list(_blocks(presenter.view(shown, words))),
            "log": presenter.log(shown, 0, words),
            "help": presenter.help(shown, words),
            "prompt": prompt
            and {"title": prompt.title, "text": prompt.text, "options": keyed(prompt.options)},
            "steps": steps,
            "ending": played.stop_text(words) or presenter.ending(shown, words) if ending else None,
            "seed": str(played.seed) if over and played.seed is not None else None,
        }

    def _looked_back(self, played: HumanGame[P], request: ApiRequest, steps: int) -> HumanGame[P]:
        viewers: dict[str, Viewer] = {str(seat): seat for seat in range(len(played.players))}
        viewers["referee"] = "referee"
        one_of("viewer", name := request.viewer or str(played.viewer), list(viewers))
        step = whole_number("step", steps if request.step is None else request.step, 0, steps)
        if (viewers[name], step) == (played.viewer, steps):
            return played
        shown = self.presenter.replayed(self.presenter.record(played), viewers[name], step)
        if shown.seat == played.seat:
            shown.players = played.players
        return shown

    def play(self, played: HumanGame[P], move: str, words: Words) -> None:
        played.asked_seat()
        question, log = self.presenter.question(played, words), self.presenter.log(played, 0, words)
        self.presenter.answer(played, question, move, len(log), words)

    def read_record(self, record: Path | Mapping[str, object]) -> HumanGame[P]:
        if isinstance(record, Path):
            fields = read_mapping(record)
            with naming(record):
                return self.presenter.replayed(fields, "referee")
        game = self.presenter.game  # a request may not give the game's code other arguments
        if record.get("rules", game.changes()) not in (game.changes(), game.all_rules()):
            raise InputError("it has other rules than this table; use duwang replay FILE --web")
        return self.presenter.replayed(record, "referee")

    def reminder(self, played: HumanGame[P], words: Words) -> str:
        opponent = next(filter(None, played.players))
        return words("page.unfinished", who=opponent, count=played.moves_made)
