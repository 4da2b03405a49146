"""How a game with no presenter of its own is shown, from what its `GameBatch` offers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Group
from rich.text import Text

from duwang_agents import plain_text
from duwang_app.batch_game import ROW, BatchGame
from duwang_app.human_game import HumanGame, Viewer
from duwang_app.presenter import Narration, Option, Presenter, Prompt, Topic
from duwang_env import InputError
from duwang_env.core.errors import naming, printable
from duwang_env.core.files import read_mapping
from duwang_env.core.plugin import plugin_of
from duwang_env.core.records import PERSON
from duwang_env.core.spec import GameSpec
from duwang_training.reports.words import Words


def presenter_of(game: GameSpec) -> Presenter[Any, Any]:
    return plugin_of(game).presenter() or PlainPresenter(game)


class PlainPresenter(Presenter[GameSpec, BatchGame]):
    def deal(self, seed: int) -> BatchGame:
        batch = self.game.batch(1, history=True)
        batch.deal(ROW, seed)
        return BatchGame(self.game, batch)

    def log(self, played: HumanGame[BatchGame], since: int, words: Words) -> list[str]:
        return played.game.log(played.seat, played.seat_names(words))[since:]

    def view(self, played: HumanGame[BatchGame], words: Words) -> Group:
        game, texts = played.game, []
        if played.seat is not None:
            shown = {"": plain_text.view_lines(game.view(played.seat))}
        else:
            names = enumerate(played.seat_names(words))
            shown = {name: plain_text.view_lines(game.view(seat)) for seat, name in names}
            if len({tuple(lines) for lines in shown.values()}) == 1:
                shown = {"": shown.popitem()[1]}
        for name, lines in shown.items():
            texts += [Text(printable(name), "bold")] if name else []
            texts += [Text(printable(line.expandtabs())) for line in lines]
        return Group(*texts)

    def prompt(self, played: HumanGame[BatchGame], words: Words) -> Prompt:
        legal = played.game.legal
        # A move whose name is a number keeps it, or typing that number would pick another move.
        free = (key for key in map(str, range(1, len(legal) + 1)) if key not in legal)
        options = [
            Option(move, move, key=move if move.isdecimal() else next(free)) for move in legal
        ]
        return Prompt(words("plain.ask"), "", options)

    def help(self, played: HumanGame[BatchGame], words: Words) -> list[Topic]:
        game = played.game.spec
        topics = [Topic("", plain_text.rules_paragraphs(game))]
        if rules := plain_text.rule_lines(game):
            topics.append(Topic(words("plain.rules"), ["\n".join(rules)]))
        return topics

    def ending(self, played: HumanGame[BatchGame], words: Words) -> str:
        game, names = played.game, played.seat_names(words)
        if game.player is not None:
            return words("plain.unfinished")
        returns = game.batch.returns(ROW)[0]
        winners = np.flatnonzero(game.spec.wins(returns)).tolist()
        if game.batch.truncated(ROW)[0]:
            result = "plain.truncated"
        elif not winners:
            result = "plain.over" if game.spec.cooperative else "plain.draw"
        elif played.seat is None:
            result = "plain.wins"
        else:
            result = "plain.you_win" if played.seat in winners else "plain.you_lose"
        rewards = [f"{name} {reward:+zg}" for name, reward in zip(names, returns, strict=True)]
        sentences = (
            words(result, who=[names[seat] for seat in winners]),
            words("plain.rewards", rewards=words("terminal.comma").join(rewards)),
        )
        return words("game.between_sentences").join(sentences)

    def narration(self, file: Path, viewer: Viewer, words: Words) -> Narration:
        record = read_mapping(file)
        with naming(file):
            played = self.replayed(record, viewer)
        game, title = played.game, played.title
        is_open = not game.spec.information_is_guessed and game.spec.perfect_information
        is_secret = viewer == "spectator" and not is_open
        log = [] if is_secret else self.log(played, 0, words)
        view = [] if is_secret else list(map(str, self.view(played, words).renderables))
        data = {
            "format": "duwang-plain-replay/1",
            "title": title,
            "game": game.spec.name,
            "rules": game.spec.all_rules(),
            "log": log,
            "rewards": game.batch.returns(ROW)[0].tolist() if game.player is None else None,
        }
        parts = "\n".join(log), "\n".join(view), self.ending(played, words)
        return Narration(title, "\n\n".join(filter(None, parts)), data)

    def record(self, played: HumanGame[BatchGame]) -> Mapping[str, object]:
        if not self.game.has_records:
            raise InputError(f"{self.game.name} keeps no records")
        title = played.title or ", ".join(name or PERSON for name in played.players)
        return played.game.batch.record(0) | {"title": title}

    def replayed(
        self, record: Mapping[str, Any], viewer: Viewer, moves: int | None = None
    ) -> HumanGame[BatchGame]:
        spec, batch, actions = self.game.replay(record)
        game = BatchGame(spec, batch)
        for action in actions[:moves]:
            game.play(action)
        return HumanGame.seen_by(viewer, game, spec.seats, record.get("title"))
