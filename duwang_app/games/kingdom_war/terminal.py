"""A person in one seat, and an agent in all the others."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from duwang_app.console import Desk
from duwang_app.games.kingdom_war.replay import ending
from duwang_app.games.kingdom_war.telling import Teller
from duwang_app.options import printable
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_env.kingdom_war.views import Asked, SeatView, View
from duwang_env.kingdom_war_v0 import Content, Game, Options
from duwang_training.arena.guarded import GuardedAgent

_SHOWN_STATES = ("chained", "face_down", "exiled", "drunk", "silenced")


def _seat_of(move: str) -> int | None:
    number = move.removeprefix("seat_")
    return int(number) if number.isdecimal() else None


class _Terminal:
    def __init__(self, game: Game, seat: int, language: str, out: Path | None) -> None:
        self._game, self._seat, self._told = game, seat, 0
        self._teller = Teller(game.content, language, seat)
        self._words, self._table_words = self._teller.words, self._teller.words["table"]
        self.desk = Desk(self._words["terminal"], game.record, out)

    def catch_up(self) -> None:
        events = self._game.events(self._seat, self._told)
        self._told += len(events)
        for line in self._teller.story(events):
            self.desk.say(line, "bold" if line.startswith("\n") else "")

    def _listed(self, names: Iterable[str]) -> str:
        return self._table_words["comma"].join(map(self._teller.name, names))

    def _row(self, index: int, seat: SeatView) -> list[str]:
        teller, words = self._teller, self._table_words
        generals = [
            teller.name(name) if shown or name == "?" else f"({teller.name(name)})"
            for name, shown in zip(seat.generals, seat.revealed, strict=True)
        ]
        states = [name for name in seat.states if name in _SHOWN_STATES]
        markers = [words["marker"].format(name=teller.name(each)) for each in seat.markers]
        return [
            teller.seat(index),
            teller.faction(seat.faction) if seat.faction else "",
            " + ".join(generals),
            f"{seat.hp}/{seat.max_hp}" if seat.alive else words["dead"],
            str(seat.hand_size),
            str(seat.distance) if 0 < seat.distance < 9 else "",
            self._listed([*seat.equipment, *dict(seat.judge_zone), *states, *markers]),
        ]

    def show_table(self, view: View, others_hands: str = "known") -> None:
        words = self._table_words
        title = words["heading"].format(
            turn=view.turn, pile=view.pile, range=view.seats[self._seat].range
        )
        title += f" · {self._teller.name('last_stand')}" * view.last_stand
        table = Table(*words["columns"], title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for index, seat in enumerate(view.seats):
            cells = (Text(printable(cell)) for cell in self._row(index, seat))
            table.add_row(*cells, style="" if seat.alive else "dim")
        self.desk.console.print(table)
        for index, seat in enumerate(view.seats):
            if seat.hand:
                key = "hand" if index == self._seat else others_hands
                cards = self._listed(seat.hand)
                self.desk.say(words[key].format(who=self._teller.seat(index), cards=cards))

    def _question(self, asked: Asked) -> str:
        teller, phrases, kind = self._teller, self._words["question"], asked.kind
        seats = {"source": asked.source, "target": asked.target}
        variant = "again" if kind == "nullify" and asked.number else "" if asked.about else "plain"
        if kind == "rescue" and asked.target == self._seat:
            variant = "self"
        return (phrases.get(f"{kind}_{variant}") or phrases[kind]).format(
            about=teller.name(asked.about or ""),
            count=asked.number,
            chosen=self._listed(asked.chosen),
            **{role: "" if seat is None else teller.seat(seat) for role, seat in seats.items()},
        )

    def _help(self) -> None:
        self.desk.say(self._table_words["help"])
        for seat in self._game.view(self._seat).seats:
            for name in (*seat.generals, *seat.equipment):
                if text := self._teller.explain(name):
                    self.desk.say(f"  {self._teller.name(name)}: {text}")

    def ask(self) -> None:
        self.catch_up()
        view, teller = self._game.view(self._seat), self._teller
        assert view.asked is not None
        if view.turn and view.asked.kind not in ("how", "convert", "discard"):
            self.show_table(view)
        self.desk.say(self._question(view.asked), "bold")
        if view.asked.about and (text := teller.explain(view.asked.about)):
            self.desk.say(text, "dim")
        moves = view.asked.options
        offered = [self._offer(view, view.asked, move) for move in moves]
        rows = [(Text(printable(name)), Text(printable(text), "dim")) for name, text in offered]
        commands = {"h": self._help, "?": self._help, "t": lambda: self.show_table(view)}
        by_name = {
            name.lower(): index
            for index, (move, (shown, _)) in enumerate(zip(moves, offered, strict=True))
            for name in (move, shown, *["p"] * (move == "pass"))
        }
        # A seat is picked by its own number, since any other number would name the wrong seat.
        seats = any(_seat_of(move) is not None for move in moves)
        keys = ["p" if move == "pass" else str(_seat_of(move)) for move in moves] if seats else []
        prompt = "ask" if "pass" in moves else "ask_no_pass"
        self._game.play(moves[self.desk.choose(rows, commands, by_name.get, keys, prompt)])

    def _offer(self, view: View, asked: Asked, move: str) -> tuple[str, str]:
        """A move's name, and a word about it."""
        teller, index = self._teller, _seat_of(move)
        if index is not None:
            name, faction, generals, health, *_ = self._row(index, view.seats[index])
            health = self._table_words["health"].format(hp=health)
            return name, "  ".join(filter(None, [faction, generals, health]))
        if view.last_stand and teller.is_peach(move):
            return f"{teller.name(move)} → {teller.name('wine')}", teller.explain("wine")
        mine = view.seats[self._seat].generals if asked.kind != "look" else ()
        posts = dict(zip(("main", "deputy"), mine, strict=False))
        return teller.name(move), teller.explain(posts.get(move, move))

    def finish(self) -> None:
        self.catch_up()
        self.show_table(self._game.view("referee"), "held")
        self.desk.say(ending(self._game, self._teller), "bold")
        self.desk.say(self._table_words["seed"].format(seed=self._game.seed), "dim")


def play(
    opponent: str,
    seat: int | None,
    seed: int | None,
    language: str,
    out: Path | None,
    options: Options | None,
    content: Content | None,
) -> None:
    game = Game(options, seed=seed, content=content)
    agent = GuardedAgent(opponent, KingdomWarSpec(game.options, game.content))
    seats = game.options.seats
    seat = (
        derive(game.seed, "seat") % seats
        if seat is None
        else whole_number("seat", seat, 0, seats - 1)
    )
    agent.reset(derive(game.seed, "opponent"))
    terminal = _Terminal(game, seat, language, out)
    with terminal.desk.seated(lambda: game.outcome is not None):
        while game.player is not None:
            if game.player == seat:
                terminal.ask()
            else:
                action = agent.choose(game, game.player)
                if cause := agent.faults.first_cause:
                    raise InputError(f"a move by {agent.name} failed: it {cause}")
                game.play(action)
        terminal.finish()
