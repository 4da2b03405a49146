"""How Duwang is shown to a person."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from rich.console import Group
from rich.panel import Panel
from rich.text import Text

from duwang_agents.duwang.levels import BEGINNER_SHARES, LAST
from duwang_agents.duwang.players import SHIPPED
from duwang_app.games.duwang.coach import NetworkCoach
from duwang_app.games.duwang.help import help_topics
from duwang_app.games.duwang.prompts import card_style, prompt_for
from duwang_app.human_game import HumanGame, Viewer
from duwang_app.presenter import Narration, Presenter, Prompt, Topic
from duwang_app.web.site import Site, TableOptions
from duwang_env import InputError
from duwang_env.core.errors import printable
from duwang_env.core.records import PERSON
from duwang_env.core.texts import card_text, catalogue
from duwang_env.duwang.frames import frames_of
from duwang_env.duwang.narration import Narrator, winner_of
from duwang_env.duwang.notation import ACTION_NAMES, action_id
from duwang_env.duwang.records import with_players
from duwang_env.duwang.roster import character_name, fighter_names
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import HIDDEN
from duwang_env.duwang_v0 import Game, replay
from duwang_training.reports.words import Words

_LOCALES = Path(__file__).with_name("locales")
_UNTRAINED = ("heuristic", "search", "random")


def narrator_of(played: HumanGame[Game], words: Words) -> Narrator:
    names = played.names(words("page.you")) or [
        words("page.first_agent"),
        words("page.second_agent"),
    ]
    return Narrator(names, words.language)


def _card(card: str) -> Text:
    return Text("[?]", "blue") if card == HIDDEN else Text(f" {card_text(card)} ", card_style(card))


class DuwangPresenter(Presenter[DuwangSpec, Game]):
    opponents = (*BEGINNER_SHARES, LAST, *SHIPPED, "champion+search", "master+search", *_UNTRAINED)
    usual_opponent = "novice"

    def texts(self, language: str) -> Mapping[str, str]:
        return catalogue(_LOCALES, language) | fighter_names(language)

    def deal(self, seed: int) -> Game:
        return Game(self.game.rules, seed=seed)

    def log(self, played: HumanGame[Game], since: int, words: Words) -> list[str]:
        frames = frames_of(played.game, played.viewer)[since:]
        return list(map(narrator_of(played, words).log_line, frames))

    def view(self, played: HumanGame[Game], words: Words) -> Panel:
        frame, names = frames_of(played.game, played.viewer)[-1], narrator_of(played, words).names
        near, rules = played.seat or 0, played.game.rules
        characters = [character_name(each, words.language) for each in rules.characters]

        def side(player: int) -> Text:
            most = rules.for_seat(player).start_hp
            full = -(-10 * frame.hp[player] // most)
            states = {"page.rage": frame.rage[player], "page.stance": frame.stance == player}
            return Text.assemble(
                (printable(names[player]), "bold"),
                f" · {characters[player]}" if characters else "",
                f"  {'█' * full:░<10} {words('page.hp')} {frame.hp[player]}/{most}  ",
                (" ".join(words(key) for key, holds in states.items() if holds), "bold red"),
                "\n",
                Text(" ").join(map(_card, frame.hands[player])),
            )

        middle = Text()
        if frame.played and not frame.played_last_turn:
            middle.append(f"{words('terminal.table')}: ")
            for each in frame.played:
                middle += _card(each.card) + Text(f" {words(f'role.{each.role}')}  ", "dim")
        heading = f"{words('page.turn', turn=frame.turn)} · {words('page.pile')} {frame.pile}"
        sides = Group(side(1 - near), middle, side(near))
        return Panel(sides, title=heading, title_align="left", expand=False)

    def prompt(self, played: HumanGame[Game], words: Words) -> Prompt:
        return prompt_for(played.game, played.asked_seat(), words)

    def help(self, played: HumanGame[Game], words: Words) -> list[Topic]:
        return help_topics(played.game.rules, words, played.seat)

    def ending(self, played: HumanGame[Game], words: Words) -> str:
        narrator, winner = narrator_of(played, words), winner_of(played.game, played.stopped)
        if played.stopped or winner is None:
            return narrator.closing_lines(played.game, played.stopped)[0]
        if played.seat is None:
            return words("ending.wins", who=narrator.names[winner])
        return words("ending.you_win" if winner == played.seat else "ending.you_lose")

    def narration(self, file: Path, viewer: Viewer, words: Words) -> Narration:
        replayed = replay(file)
        told = replayed.narration(viewer, words.language)
        checked = words("terminal.checked", count=replayed.checkpoints)
        return Narration(replayed.title, f"{told}\n{checked}", replayed.to_dict(viewer))

    def record(self, played: HumanGame[Game]) -> Mapping[str, object]:
        record = played.game.record() | ({"title": played.title} if played.title else {})
        names = played.names(PERSON)
        return with_players(record, names, played.stopped) if names else record

    def move_named(self, typed: str) -> str:
        with contextlib.suppress(InputError):
            return ACTION_NAMES[action_id(typed)]
        return typed

    def coach(self, name: str | None) -> NetworkCoach:
        return NetworkCoach(name)

    def site(self, options: TableOptions) -> Site[DuwangSpec, Game]:
        from duwang_app.games.duwang.browser import DuwangSite  # it loads the lab

        return DuwangSite(self, options)
