"""How Kingdom War is shown to a person."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from duwang_app.games.kingdom_war.glossary import Glossary
from duwang_app.games.kingdom_war.narrator import WarNarrator
from duwang_app.human_game import HumanGame, Viewer
from duwang_app.presenter import Narration, Option, Presenter, Prompt, Topic
from duwang_env.core.errors import printable
from duwang_env.core.texts import catalogue
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_env.kingdom_war.views import Asked, SeatView, View
from duwang_env.kingdom_war_v0 import Game, replay
from duwang_training.reports.words import Words

_LOCALES = Path(__file__).with_name("locales")
_SHOWN_STATES = ("chained", "face_down", "exiled", "drunk", "silenced")


def seat_cells(narrator: WarNarrator, index: int, seat: SeatView) -> dict[str, str]:
    """A seat's row of the table, by column."""
    words, name = narrator.words, narrator.name
    generals = [
        name(each) if shown or each == "?" else f"({name(each)})"
        for each, shown in zip(seat.generals, seat.revealed, strict=True)
    ]
    states = [each for each in seat.states if each in _SHOWN_STATES]
    kept = [(each, str(amount)) for each, amount in seat.marks]
    kept += [(each, narrator.listed(cards)) for each, cards in seat.piles]
    notes = [name(each) for each in (*seat.equipment, *dict(seat.judge_zone), *states)]
    notes += [words("table.marker", name=name(each)) for each in seat.markers]
    notes += [words("table.kept", name=name(each), what=what) for each, what in kept]
    return {
        "seat": narrator.seat(index),
        "faction": narrator.faction(seat.faction) if seat.faction else "",
        "generals": " + ".join(generals),
        "hp": f"{seat.hp}/{seat.max_hp}" if seat.alive else words("table.dead"),
        "hand": str(seat.hand_size),
        "distance": str(seat.distance) if 0 < seat.distance < 9 else "",
        "notes": words("table.comma").join(notes),
    }


def known_cards(narrator: WarNarrator, view: View, reader: int | None) -> list[str]:
    """A line for each hand, and for the top of the pile, where the view has cards."""
    words, lines = narrator.words, []
    others = "table.held" if view.viewer == "referee" else "table.known"
    for index, seat in enumerate(view.seats):
        if seat.hand:
            key = "table.hand" if index == reader else others
            lines.append(words(key, who=narrator.seat(index), cards=narrator.listed(seat.hand)))
    if top := [name for at, (depth, name) in enumerate(view.peeked) if depth == at]:
        lines.append(words("table.peeked", cards=narrator.listed(top)))
    return lines


def option_for(
    narrator: WarNarrator, glossary: Glossary, view: View, asked: Asked, move: str
) -> Option:
    words, name = narrator.words, narrator.name
    if (number := move.removeprefix("seat_")).isdecimal():
        cells = seat_cells(narrator, int(number), view.seats[int(number)])
        facts = cells["faction"], cells["generals"], words("table.health", hp=cells["hp"])
        # A seat is picked by its own number, since any other number would name the wrong seat.
        return Option(move, cells["seat"], "  ".join(filter(None, facts)), key=number)
    if move == "pass" and any(each.startswith("seat_") for each in asked.options):
        return Option(move, name(move), key="p")
    if view.last_stand and narrator.is_peach(move):
        return Option(move, f"{name(move)} → {name('wine')}", narrator.explain("wine"))
    mine = () if asked.kind == "look" else view.seats[int(view.viewer)].generals
    general = dict(zip(("main", "deputy"), mine, strict=False)).get(move)
    if general and asked.kind == "play":
        return Option(move, words("terminal.reveal", name=name(general)), glossary.explain(general))
    return Option(move, name(move), glossary.explain(general or move))


class KingdomWarPresenter(Presenter[KingdomWarSpec, Game]):
    def texts(self, language: str) -> Mapping[str, str]:
        return catalogue(_LOCALES, language)

    def deal(self, seed: int) -> Game:
        return Game(self.game.rules, seed=seed, content=self.game.content)

    def reporting(self) -> contextlib.AbstractContextManager[None]:
        return faults.reporting()

    def log(self, played: HumanGame[Game], since: int, words: Words) -> list[str]:
        narrator = WarNarrator(played.game.content, words, played.seat)
        return narrator.lines(played.game.events(played.viewer, since))

    def view(self, played: HumanGame[Game], words: Words) -> Group:
        narrator = WarNarrator(played.game.content, words, played.seat)
        view = played.game.view("referee" if played.game.outcome else played.viewer)
        reach = view.seats[played.seat or 0].range
        heading = "table.referee_heading" if played.seat is None else "table.heading"
        title = words(heading, turn=view.turn, pile=view.pile, range=reach)
        if view.last_stand:
            title += f" · {narrator.name('last_stand')}"
        rows = [seat_cells(narrator, index, seat) for index, seat in enumerate(view.seats)]
        # Chinese has no spaces to break a line at.
        columns = (Column(words(f"column.{name}"), overflow="fold") for name in rows[0])
        table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for row, seat in zip(rows, view.seats, strict=True):
            cells = (Text(printable(cell)) for cell in row.values())
            table.add_row(*cells, style="" if seat.alive else "dim")
        lines = known_cards(narrator, view, played.seat)
        return Group(table, *(Text(printable(line)) for line in lines))

    def prompt(self, played: HumanGame[Game], words: Words) -> Prompt:
        game, view = played.game, played.game.view(played.asked_seat())
        narrator = WarNarrator(game.content, words, played.seat)
        glossary, asked = Glossary(game.content, narrator), view.asked
        assert asked is not None
        options = [option_for(narrator, glossary, view, asked, move) for move in asked.options]
        drafted = view.offer if asked.kind.startswith("draft_") else ()
        for name in (each for each in drafted if each not in asked.options):
            key = "terminal.is_main" if name in asked.chosen else f"terminal.no_{asked.kind}"
            does = f"{words(key, main=narrator.listed(asked.chosen))} {glossary.explain(name)}"
            options.append(Option(name, narrator.name(name), does, barred=True))
        is_step = (asked.chosen or asked.kind == "convert") and game._moves[-1:] != ["pass"]
        return Prompt(
            narrator.question(asked),
            glossary.explain(asked.about) if asked.about else "",
            options,
            with_view=view.turn > 0 and asked.kind not in ("how", "convert", "discard"),
            undo=game._take_back if is_step else None,
        )

    def help(self, played: HumanGame[Game], words: Words) -> list[Topic]:
        content = played.game.content
        glossary = Glossary(content, WarNarrator(content, words, played.seat))
        in_view = glossary.topics(played.game.view(played.viewer))
        options = vars(played.game.options)
        in_force = (f"rules.{name}" for name, value in options.items() if value)
        rules = [words(key, **options) for key in in_force if key in words]
        return [Topic("", [words("table.help"), *rules]), *in_view]

    def ending(self, played: HumanGame[Game], words: Words) -> str:
        return WarNarrator(played.game.content, words, played.seat).ending(played.game)

    def replayed(
        self, record: Mapping[str, Any], viewer: Viewer, moves: int | None = None
    ) -> HumanGame[Game]:
        if moves is not None:
            record = {**record, "moves": record["moves"][:moves], "checksum": None}
        replayed = replay(record, content=self.game.content)
        return HumanGame.seen_by(viewer, replayed.game, replayed.game.options.seats, replayed.title)

    def narration(self, file: Path, viewer: Viewer, words: Words) -> Narration:
        with faults.reporting():  # our content supplies any code of the user's that it names
            replayed = replay(file, content=self.game.content)
        game, narrator = replayed.game, WarNarrator(replayed.game.content, words)
        text = "\n".join([*narrator.lines(game.events(viewer)), "", narrator.ending(game)])
        return Narration(replayed.title, text, replayed.to_dict(viewer))
