"""The table in a terminal."""

import contextlib
from pathlib import Path

from rich.console import Group
from rich.panel import Panel
from rich.text import Text

from duwang_app.console import Desk
from duwang_app.games.duwang.coach import Coach
from duwang_app.games.duwang.human_game import HumanGame
from duwang_app.games.duwang.prompts import help_topics, move_name, prompt_for
from duwang_app.games.duwang.storyboard import Frame
from duwang_app.locales import book, card_text
from duwang_app.options import printable
from duwang_env import InputError
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.views import HIDDEN

_LEVELS = "▁▂▃▄▅▆▇█"


def _card(card: str) -> Text:
    if card == HIDDEN:
        return Text("[?]", "blue")
    return Text(f" {card_text(card)} ", f"bold {'red' if card[0] in 'HD' else 'black'} on white")


class Terminal:
    def __init__(self, sitting: HumanGame, coach: Coach, language: str, out: Path | None) -> None:
        assert sitting.seat is not None
        self._sitting, self._seat, self._coach = sitting, sitting.seat, coach
        self._words = book(language)
        self._page, self._names = self._words["page"], sitting.names(self._words)
        self._desk, self._told = Desk(self._words["terminal"], sitting.record, out), 0

    def run(self) -> None:
        with self._desk.seated(lambda: self._sitting.over):
            while not self._sitting.over:
                self._catch_up()
                self._ask()
            self._catch_up()
            self._desk.say(self._sitting.ending(self._words), "bold")
            self._review()

    def _catch_up(self) -> None:
        frames = self._sitting.frames(self._seat)
        for frame in frames[self._told :]:
            text = frame.line.text(self._words, self._names)
            self._desk.say(*((text, "bold") if frame.line.key == "turn" else (f"  {text}",)))
        self._told = len(frames)
        self._desk.console.print(self._table(frames[-1]))

    def _side(self, frame: Frame, player: int) -> Text:
        page, most = self._page, self._sitting.game.rules.start_hp
        full = -(-10 * frame.hp[player] // most)
        states = [page["rage"]] * frame.rage[player] + [page["stance"]] * (frame.stance == player)
        return Text.assemble(
            (printable(self._names[player]), "bold"),
            f"  {'█' * full}{'░' * (10 - full)} {page['hp']} {frame.hp[player]}/{most}  ",
            (" ".join(states), "bold red"),
            "\n",
            Text(" ").join(map(_card, frame.hands[player])),
        )

    def _table(self, frame: Frame) -> Panel:
        page, middle = self._page, Text()
        if frame.played and not frame.played_last_turn:
            middle.append(f"{self._words['terminal']['table']}: ")
            for each in frame.played:
                middle += _card(each.card) + Text(f" {self._words['role'][each.role]}  ", "dim")
        heading = f"{page['turn'].format(turn=frame.turn)} · {page['pile']} {frame.pile}"
        sides = self._side(frame, 1 - self._seat), middle, self._side(frame, self._seat)
        return Panel(Group(*sides), title=heading, title_align="left", expand=False)

    def _ask(self) -> None:
        prompt = prompt_for(self._sitting.game, self._seat, self._words)
        self._desk.say(prompt.title, "bold")
        self._desk.say(prompt.text)
        moves = [option.move for option in prompt.options]
        rows = [
            (Text(each.name) if each.move.islower() else _card(each.move), each.does)
            for each in prompt.options
        ]

        def by_name(typed: str) -> int | None:
            with contextlib.suppress(InputError, ValueError):
                return list(map(action_id, moves)).index(action_id({"p": "pass"}.get(typed, typed)))
            return None

        commands = {"c": self._advise, "h": self._help, "?": self._help}
        self._sitting.play(moves[self._desk.choose(rows, commands, by_name)])

    def _help(self) -> None:
        for title, text in help_topics(self._sitting.game.rules, self._words):
            self._desk.say(title, "bold")
            self._desk.say(text)

    def _advise(self) -> None:
        advice = self._coach.advise(self._sitting.game.rules, **self._sitting.observe())
        chance = f"{advice.chance:.0%}"
        self._desk.say(self._page["coach_says"].format(coach=advice.coach, chance=chance))
        for move, odds in advice.probabilities.items():
            self._desk.say(f"  {odds:4.0%}  {move_name(move, self._words)}")

    def _review(self) -> None:
        review = self._coach.review(self._sitting.game.rules, self._sitting.choices)
        self._desk.say(self._page["review"], "bold")
        self._desk.say("".join(_LEVELS[min(int(8 * each), 7)] for each in review.chances))
        self._desk.say(self._page["costliest" if review.mistakes else "no_mistakes"], "bold")
        for each in review.mistakes:
            played, better = (move_name(move, self._words) for move in (each.played, each.better))
            cost = f"{100 * each.cost:.0f}"
            text = self._page["mistake"].format(
                turn=each.turn, played=played, better=better, cost=cost
            )
            self._desk.say(f"  {text}")
        self._desk.say(self._page["seed_was"].format(seed=self._sitting.seed), "dim")
