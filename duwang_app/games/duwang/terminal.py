"""Playing Duwang in a terminal."""

import contextlib
import sys
from pathlib import Path

from rich.console import Group
from rich.panel import Panel
from rich.text import Text

from duwang_app.console import Console, QuitError
from duwang_app.games.duwang.coach import Advice, Coach, Review
from duwang_app.games.duwang.frames import Frame
from duwang_app.games.duwang.help import help_topics
from duwang_app.games.duwang.human_game import LEVELS, AgentMenu, HumanGame
from duwang_app.games.duwang.prompts import move_name, prompt_for
from duwang_app.games.duwang.review import explain
from duwang_app.locales import card_text, load_messages
from duwang_env import InputError
from duwang_env.core.errors import printable
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import HIDDEN

_USUAL_OPPONENT = "novice"
_SPARKLINE = "▁▂▃▄▅▆▇█"


def _card(card: str) -> Text:
    if card == HIDDEN:
        return Text("[?]", "blue")
    return Text(f" {card_text(card)} ", f"bold {'red' if card[0] in 'HD' else 'black'} on white")


class Terminal:
    def __init__(
        self, human_game: HumanGame, coach: Coach, language: str, out: Path | None
    ) -> None:
        assert human_game.seat is not None
        self._human_game, self._seat, self._coach = human_game, human_game.seat, coach
        self._messages = load_messages("duwang", language)
        self._page, self._names = self._messages["page"], human_game.names(self._messages)
        self._console = Console(self._messages["terminal"], human_game.record, out)
        self._frames_shown = 0

    def run(self, list_levels: bool = False) -> None:
        with self._console.saving():
            if list_levels:
                self._list_levels()
            if unfamiliar := self._human_game.unfamiliar(self._messages):
                self._console.say(unfamiliar, "yellow")
            while not self._human_game.over:
                self._show_new_frames()
                self._ask()
            self._show_new_frames()
            self._console.say(self._human_game.ending(self._messages), "bold")
            self._review()

    def _list_levels(self) -> None:
        messages = self._messages
        self._console.say(messages["terminal"]["usual_opponent"].format(who=_USUAL_OPPONENT))
        for name in LEVELS:
            self._console.say(f"  {name:<8} {messages['agent'][name]}")

    def _show_new_frames(self) -> None:
        frames = self._human_game.frames(self._seat)
        for frame in frames[self._frames_shown :]:
            text = frame.line.text(self._messages, self._names)
            self._console.say(*((text, "bold") if frame.line.key == "turn" else (f"  {text}",)))
        self._frames_shown = len(frames)
        self._console.rich.print(self._table(frames[-1]))

    def _side(self, frame: Frame, player: int) -> Text:
        page, most = self._page, self._human_game.game.rules.start_hp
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
            middle.append(f"{self._messages['terminal']['table']}: ")
            for each in frame.played:
                middle += _card(each.card) + Text(f" {self._messages['role'][each.role]}  ", "dim")
        heading = f"{page['turn'].format(turn=frame.turn)} · {page['pile']} {frame.pile}"
        sides = self._side(frame, 1 - self._seat), middle, self._side(frame, self._seat)
        return Panel(Group(*sides), title=heading, title_align="left", expand=False)

    def _ask(self) -> None:
        prompt = prompt_for(self._human_game.game, self._seat, self._messages)
        self._console.say(prompt.title, "bold")
        self._console.say(prompt.text)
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
        self._human_game.play(moves[self._console.choose(rows, commands, by_name)])

    def _help(self) -> None:
        for title, paragraphs in help_topics(self._human_game.game.rules, self._messages):
            self._console.say(title, "bold")
            self._console.say("\n".join(paragraphs))

    def _say_if_unfamiliar(self, answer: Advice | Review) -> None:
        if answer.unfamiliar:
            self._console.say(self._page["coach_unfamiliar"].format(coach=answer.coach), "yellow")

    def _advise(self) -> None:
        advice = self._coach.advise(self._human_game.game.rules, **self._human_game.observe())
        chance = f"{advice.chance:.0%}"
        self._console.say(self._page["coach_says"].format(coach=advice.coach, chance=chance))
        self._say_if_unfamiliar(advice)
        for move, odds in advice.probabilities.items():
            self._console.say(f"  {odds:4.0%}  {move_name(move, self._messages)}")

    def _review(self) -> None:
        rules, choices = self._human_game.game.rules, self._human_game.choices
        review = self._coach.review(rules, choices)
        self._console.say(self._page["review"], "bold")
        self._say_if_unfamiliar(review)
        self._console.say("".join(_SPARKLINE[min(int(8 * each), 7)] for each in review.chances))
        self._console.say(self._page["costliest" if review.mistakes else "no_mistakes"], "bold")
        for each in review.mistakes:
            self._console.say("\n  ".join(explain(each, choices, rules, self._messages)))
        self._console.say(self._page["seed_was"].format(seed=self._human_game.seed), "dim")


def _choose_opponent(menu: AgentMenu, language: str) -> str:
    messages = load_messages("duwang", language)
    phrases, console = messages["terminal"], Console(messages["terminal"], dict, None)
    rows = [(name, messages["agent"][name]) for name in menu.names]
    by_name = {name: place for place, name in enumerate(menu.names)}
    by_name[""] = by_name[_USUAL_OPPONENT]
    no_saving = {"s": lambda: console.say(phrases["again"], "yellow")}
    return menu.names[console.choose(rows, no_saving, by_name.get, prompt="ask_opponent")]


def play(
    spec: DuwangSpec,
    opponent: str | None,
    seat: int | None,
    seed: int | None,
    language: str,
    out: Path | None,
    coach: str | None,
) -> None:
    menu, adviser = AgentMenu([] if opponent is None else [opponent], spec), Coach(coach)
    # Only a person is asked, so that a script's first line of input is still its first move.
    can_ask = bool(sys.stdin) and not sys.stdin.closed and sys.stdin.isatty()
    try:
        name = opponent or (_choose_opponent(menu, language) if can_ask else _USUAL_OPPONENT)
    except QuitError:
        return
    human_game = HumanGame.against(menu, name, seat, spec.rules, seed)
    Terminal(human_game, adviser, language, out).run(list_levels=not (opponent or can_ask))
