"""A person in one seat, and an agent in all the others."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.table import Column, Table
from rich.text import Text

from duwang_app.console import Console, plain
from duwang_app.games.kingdom_war.glossary import Glossary
from duwang_app.games.kingdom_war.narrator import Narrator
from duwang_app.options import refuse_with
from duwang_env import InputError
from duwang_env.core.errors import printable
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_env.kingdom_war.views import Asked, SeatView, View
from duwang_env.kingdom_war_v0 import Game
from duwang_training.arena.guarded import GuardedAgent

_SHOWN_STATES = ("chained", "face_down", "exiled", "drunk", "silenced")
_CANCEL, _BARRED = -1, "×"


def _seat_of(move: str) -> int | None:
    number = move.removeprefix("seat_")
    return int(number) if number.isdecimal() else None


class Terminal:
    """Shows the game as one seat sees it, and plays the moves that are typed."""

    def __init__(self, game: Game, seat: int, language: str, out: Path | None) -> None:
        self._game, self._seat, self._events_shown = game, seat, 0
        self._picks: list[str] = []  # the steps so far of a choice, which can still be cancelled
        self._narrator = Narrator(game.content, language, seat)
        self._glossary = Glossary(game.content, self._narrator)
        self._messages = self._narrator.messages
        self._table_messages = self._messages["table"]
        self.console = Console(self._messages["terminal"], game.record, out)

    def show_new_events(self) -> None:
        events = self._game.events(self._seat, self._events_shown)
        self._events_shown += len(events)
        for line in self._narrator.lines(events):
            self.console.say(line, "bold" if line.startswith("\n") else "")

    def _listed(self, names: Iterable[str]) -> str:
        return self._table_messages["comma"].join(map(self._narrator.name, names))

    def _row(self, index: int, seat: SeatView) -> list[str]:
        narrator, messages = self._narrator, self._table_messages
        generals = [
            narrator.name(name) if shown or name == "?" else f"({narrator.name(name)})"
            for name, shown in zip(seat.generals, seat.revealed, strict=True)
        ]
        states = [name for name in seat.states if name in _SHOWN_STATES]
        markers = [messages["marker"].format(name=narrator.name(each)) for each in seat.markers]
        kept = [(name, str(amount)) for name, amount in seat.marks]
        kept += [(name, self._listed(cards)) for name, cards in seat.piles]
        notes = [messages["kept"].format(name=narrator.name(n), what=what) for n, what in kept]
        shown = [*seat.equipment, *dict(seat.judge_zone), *states]
        return [
            narrator.seat(index),
            narrator.faction(seat.faction) if seat.faction else "",
            " + ".join(generals),
            f"{seat.hp}/{seat.max_hp}" if seat.alive else messages["dead"],
            str(seat.hand_size),
            str(seat.distance) if 0 < seat.distance < 9 else "",
            messages["comma"].join([*map(narrator.name, shown), *markers, *notes]),
        ]

    def show_table(self, view: View, others_hands: str = "known") -> None:
        messages = self._table_messages
        title = messages["heading"].format(
            turn=view.turn, pile=view.pile, range=view.seats[self._seat].range
        )
        title += f" · {self._narrator.name('last_stand')}" * view.last_stand
        # Chinese has no spaces to break a line at.
        columns = (Column(name, overflow="fold") for name in messages["columns"])
        table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for index, seat in enumerate(view.seats):
            cells = (Text(printable(cell)) for cell in self._row(index, seat))
            table.add_row(*cells, style="" if seat.alive else "dim")
        self.console.rich.print(table)
        for index, seat in enumerate(view.seats):
            if seat.hand:
                key = "hand" if index == self._seat else others_hands
                cards = self._listed(seat.hand)
                self.console.say(messages[key].format(who=self._narrator.seat(index), cards=cards))
        if top := [name for at, (depth, name) in enumerate(view.peeked) if depth == at]:
            self.console.say(messages["peeked"].format(cards=self._listed(top)))

    def _question(self, asked: Asked) -> str:
        narrator, phrases, kind = self._narrator, self._messages["question"], asked.kind
        seats = {"source": asked.source, "target": asked.target}
        variant = "again" if kind == "nullify" and asked.number else "" if asked.about else "plain"
        if kind == "rescue" and asked.target == self._seat:
            variant = "self"
        elif asked.about == f"skill_{asked.skill}":  # a skill's own question
            with_card = kind in ("target", "skill") and asked.chosen
            variant = "card" if with_card else "skill"
            variant = "anyone" if kind == "give" and asked.target is None else variant
        return (phrases.get(f"{kind}_{variant}") or phrases[kind]).format(
            about=narrator.name(asked.about or ""),
            count=asked.number,
            chosen=self._listed(asked.chosen),
            **{role: "" if seat is None else narrator.seat(seat) for role, seat in seats.items()},
        )

    def _help(self, view: View) -> None:
        self.console.say(self._table_messages["help"])
        for heading, entries in self._glossary.sections(view):
            self.console.say(heading, "bold")
            for name, text in entries:
                self.console.say(f"  {name}: {text}")

    def ask(self) -> None:
        """Ask for one move and play it, or cancel the last pick."""
        self.show_new_events()
        game, view, narrator = self._game, self._game.view(self._seat), self._narrator
        assert view.asked is not None
        if view.turn and view.asked.kind not in ("how", "convert", "discard"):
            self.show_table(view)
        self.console.say(self._question(view.asked), "bold")
        if view.asked.about and (text := self._glossary.explain(view.asked.about)):
            self.console.say(text, "dim")
        if self._picks:
            last = narrator.name(self._picks[-1])
            self.console.say(self._messages["terminal"]["cancel"].format(name=last), "dim")
        if (move := self._choose(view, view.asked)) is None:
            self._picks.pop()
            return game._take_back()
        game.play(move)
        # Once anything has happened, or anybody else has been asked, there is no way back.
        asked = game.view(self._seat).asked
        goes_on = asked and (asked.chosen or asked.kind == "convert") and move != "pass"
        unseen = not game.events(self._seat, self._events_shown)
        self._picks = [*self._picks, move] if goes_on and unseen else []

    def _choose(self, view: View, asked: Asked) -> str | None:
        """The move that is typed, or None to cancel."""
        moves, barred = asked.options, self._barred(view, asked)
        described = [self._describe(view, asked, move) for move in (*moves, *barred)]
        rows = [(Text(printable(name)), Text(printable(text), "dim")) for name, text in described]
        for (name, text), reason in zip(rows[len(moves) :], barred.values(), strict=True):
            name.stylize("dim")
            text.plain = f"{printable(reason)} {text.plain}"
        commands = {"t": lambda: self.show_table(view)}
        commands["h"] = commands["?"] = lambda: self._help(view)
        by_name = dict.fromkeys(("c", "cancel") if self._picks else (), _CANCEL)
        for index, (move, (shown, _)) in enumerate(zip((*moves, *barred), described, strict=True)):
            by_name |= dict.fromkeys(map(plain, (move, shown, *["p"] * (move == "pass"))), index)
        # A seat is picked by its own number, since any other number would name the wrong seat.
        if any(_seat_of(move) is not None for move in moves):
            keys = ["p" if move == "pass" else str(_seat_of(move)) for move in moves]
        else:
            keys = [*map(str, range(1, len(moves) + 1)), *[_BARRED] * len(barred)]
        prompt = "ask" if "pass" in moves else "ask_no_pass"
        while (index := self.console.choose(rows, commands, by_name.get, keys, prompt)) >= len(
            moves
        ):
            self.console.say(self._messages["terminal"]["barred"], "yellow")
        return None if index == _CANCEL else moves[index]

    def _barred(self, view: View, asked: Asked) -> dict[str, str]:
        """The generals on offer in the draft that cannot be picked now, and why."""
        if not asked.kind.startswith("draft_"):
            return {}
        phrases, main = self._messages["terminal"], self._listed(asked.chosen)
        return {
            name: phrases["is_main" if name in asked.chosen else f"no_{asked.kind}"].format(
                main=main
            )
            for name in view.offer
            if name not in asked.options
        }

    def _describe(self, view: View, asked: Asked, move: str) -> tuple[str, str]:
        """A move's name and a short explanation."""
        narrator, index = self._narrator, _seat_of(move)
        if index is not None:
            name, faction, generals, health, *_ = self._row(index, view.seats[index])
            health = self._table_messages["health"].format(hp=health)
            return name, "  ".join(filter(None, [faction, generals, health]))
        if view.last_stand and narrator.is_peach(move):
            return f"{narrator.name(move)} → {narrator.name('wine')}", narrator.explain("wine")
        mine = view.seats[self._seat].generals if asked.kind != "look" else ()
        by_slot = dict(zip(("main", "deputy"), mine, strict=False))
        name = narrator.name(move)
        if asked.kind == "play" and move in by_slot:
            name = self._messages["terminal"]["reveal"].format(name=narrator.name(by_slot[move]))
        return name, self._glossary.explain(by_slot.get(move, move))

    def finish(self) -> None:
        self.show_new_events()
        self.show_table(self._game.view("referee"), "held")
        self.console.say(self._narrator.ending(self._game), "bold")
        self.console.say(self._table_messages["seed"].format(seed=self._game.seed), "dim")


def play(
    spec: KingdomWarSpec,
    opponent: str | None,
    seat: int | None,
    seed: int | None,
    language: str,
    out: Path | None,
    coach: str | None,
) -> None:
    refuse_with(f"--game {spec.name}", coach=coach)
    game = Game(spec.rules, seed=seed, content=spec.content)
    seat = derive(game.seed, "seat") % spec.seats if seat is None else seat
    agent = GuardedAgent("heuristic" if opponent is None else opponent, spec)
    agent.reset(derive(game.seed, "opponent"))
    terminal = Terminal(game, seat, language, out)
    with terminal.console.saving(), faults.reporting():
        while game.player is not None:
            if game.player == seat:
                terminal.ask()
            else:
                action = agent.choose(game, game.player)
                if cause := agent.faults.first_cause:
                    raise InputError(f"a move by {agent.name} failed: it {cause}")
                game.play(action)
        terminal.finish()
