"""Kingdom War as text for a language model, in the words that a person is shown."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from duwang_agents.text.wording import Option, Position, Wording
from duwang_app.games.kingdom_war.glossary import Glossary
from duwang_app.games.kingdom_war.narrator import WarNarrator
from duwang_app.games.kingdom_war.presenter import (
    KingdomWarPresenter,
    known_cards,
    option_for,
    seat_cells,
)
from duwang_env.core.texts import catalogue
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.options import COMMANDS
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_env.kingdom_war.views import View
from duwang_training.reports.words import Words

_LOCALES = Path(__file__).with_name("locales") / "model"
_TOPICS = ("game", "aim", "draft", "reveal", "turn", "harm", "markers", "gifts", "formations")
_IN_THE_TOPICS = ("seats", "draft_size", "max_turns", "command_table")
_OWN_MOVES = ("use", "play", "recast", "gift")  # events that a seat surely chose
_LETTERS = str.maketrans("♠♥♦♣", "SHDC")


class KingdomWarWording(Wording):
    game: KingdomWarSpec

    def __init__(self, game: KingdomWarSpec, language: str) -> None:
        super().__init__(game, language)
        texts = KingdomWarPresenter(game).all_texts(language) | catalogue(_LOCALES, language)
        self._words = words = Words(language, texts)
        self._narrators = [WarNarrator(game.content, words, seat) for seat in range(game.seats)]
        self._glossaries = [Glossary(game.content, each) for each in self._narrators]

    def _effect(self, name: str) -> str:
        return self._narrators[0].event(Event("order", None, (), name, (), 0)).strip()

    def rules(self, position: Position) -> list[str]:
        words, game = self._words, self.game
        values = game.all_rules() | {"places": game.seats // 2}
        lines = [words(f"model.{key}", **values) for key in _TOPICS]
        table = COMMANDS | dict(game.rules.command_table) | game.content._command_table
        commands = (
            words(
                "model.command",
                cards=" ".join(card for card in table if table[card] == effect),
                effect=self._effect(effect),
            )
            for effect in dict.fromkeys(table.values())
        )
        lines.append(words("model.commands", table=words("model.between_commands").join(commands)))
        worded = [name for name, value in values.items() if value and f"rules.{name}" in words]
        lines += [words(f"rules.{name}", **values) for name in worded]
        changes = game.changes().items()
        if rest := [f"{k} = {v}" for k, v in changes if k not in (*worded, *_IN_THE_TOPICS)]:
            lines.append(words("model.other", changes=words("table.comma").join(rest)))
        return lines

    def history(self, position: Position) -> list[str]:
        """From the seat's last turn, or from a later one in which it played a card."""
        seat, first, turn_began = position.scene.seat, 0, 0
        turns = [at for at, event in enumerate(position.events) if event.kind == "turn"]
        for at, event in enumerate(position.events):
            turn_began = at if event.kind == "turn" else turn_began
            had_turn = event.kind == "turn" and at != turns[-1]
            if event.seat == seat and (had_turn or event.kind in _OWN_MOVES):
                first = turn_began
        lines = map(self._narrators[seat].event, position.events[first:])
        told = [line.translate(_LETTERS) for line in lines]
        return [self.say("events"), *told] if told else []

    def _seat_lines(self, view: View, narrator: WarNarrator) -> Iterator[str]:
        words = self._words
        for index, seat in enumerate(view.seats):
            cells = seat_cells(narrator, index, seat)
            who = cells.pop("seat")
            facts = [
                words("now.cell", label=words(f"column.{name}"), text=text)
                for name, text in cells.items()
                if text
            ]
            facts += [words("now.big")] if seat.big else []
            for key, counts in zip(("harmed", "helped"), view.deeds[:, index], strict=True):
                others = [
                    words("now.times", who=narrator.seat(other), count=int(counts[other]))
                    for other in np.flatnonzero(counts).tolist()
                ]
                if others:
                    facts.append(words(f"now.{key}", whom=words("table.comma").join(others)))
            yield words("now.seat", who=who, facts=words("now.between").join(facts))

    def situation(self, position: Position) -> list[str]:
        seat, view, *_ = position.scene
        words, narrator, glossary = self._words, self._narrators[seat], self._glossaries[seat]
        lines = [
            line for topic in glossary.topics(view) for line in (topic.title, *topic.paragraphs)
        ]
        if view.turn:
            reach = view.seats[seat].range
            heading = words("table.heading", turn=view.turn, pile=view.pile, range=reach)
            last_stand = f" · {narrator.name('last_stand')}" if view.last_stand else ""
            owner = narrator.seat(view.turn_owner)
            lines += [
                "",
                heading + last_stand,
                words("now.turn", who=owner, reshuffles=view.reshuffles),
                words("now.hidden"),
                *self._seat_lines(view, narrator),
                *known_cards(narrator, view, seat),
            ]
        if view.in_play:
            lines.append(words("now.in_play", cards=narrator.listed(view.in_play)))
        if view.command:
            effects = words("model.between_commands").join(map(self._effect, view.command))
            lines.append(words("now.command", effects=effects))
        about = glossary.explain(view.asked.about) if view.asked.about else ""
        lines += ["", f"{narrator.question(view.asked)} {about}".strip()]
        return [line.translate(_LETTERS) for line in lines]

    def options(self, position: Position) -> list[Option]:
        """Copies of one card are equal, if both are in the seat's hand or neither is."""
        seat, view, *_ = position.scene
        layout, narrator = layout_of(self.game.content), self._narrators[seat]
        legal = np.flatnonzero(position.mask).tolist()
        actions = {layout.move(action, seat, self.game.seats): action for action in legal}
        cards = {card.name: card for card in self.game.content.cards}
        held = {name: at for at, each in enumerate(view.seats) for name in each.hand}
        equal: dict[object, list[str]] = {}
        for move in view.asked.options:
            card = cards.get(move) if move in held else None
            kind = (card.kind.name, card.suit, card.rank, card.gift, held[move]) if card else move
            equal.setdefault(kind, []).append(move)
        shown = [
            option_for(narrator, self._glossaries[seat], view, view.asked, moves[0])
            for moves in equal.values()
        ]
        names = [each.name.translate(_LETTERS) for each in shown]
        options = []
        for moves, name, each in zip(equal.values(), names, shown, strict=True):
            first = moves[0]
            spellings = {move: actions[move] for move in moves}
            if names.count(name) == 1:
                spellings = dict.fromkeys((name, each.name), actions[first]) | spellings
            # The glossary above has these, unless the Last Stand has changed the card.
            is_explained = first in view.offer or (first in cards and not view.last_stand)
            does = name if is_explained else " · ".join(filter(None, (name, each.does)))
            options.append(Option(first, tuple(map(actions.__getitem__, moves)), does, spellings))
        return options
