"""Duwang as text for a language model, in the words that a person is shown."""

import re
from collections.abc import Iterable

from duwang_agents.duwang.views import views
from duwang_agents.text.wording import Option, Position, Wording
from duwang_app.games.duwang.help import changes_text, rule_topics
from duwang_app.games.duwang.presenter import DuwangPresenter
from duwang_app.games.duwang.prompts import prompt_from
from duwang_env.core.texts import card_text
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.frames import frames_from, role_of
from duwang_env.duwang.narration import Narrator
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rules import FULL_DECK
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import HIDDEN, Event, View

_LETTERS = str.maketrans("♠♥♦♣", "SHDC")
_CHINESE_NAME = re.compile(r" \([^\x00-\x7f]+\)")  # as the English help gives after each term
_CHOICES = ("main", "defend", "clash", "clash_reply", "counter", "heavy", "break", "chain")


def _view(position: Position) -> View:
    return views(position.observation[None], position.mask[None])[0]


def _seat(position: Position) -> int:
    return int(position.observation[SLICES["seat"].start])


def _last_turn_played(events: Iterable[Event], seat: int) -> int:
    """The turn of the seat's last move. A pass may have been forced, and so does not count."""
    turn = last = 0
    for kind, player, card, amount in events:
        if kind == "turn":
            turn = amount
        elif player == seat and kind in _CHOICES and card != "pass":
            last = turn
    return last


class DuwangWording(Wording):
    longest = 3999
    game: DuwangSpec

    def __init__(self, game: DuwangSpec, language: str) -> None:
        super().__init__(game, language)
        self._words = DuwangPresenter(game).words(language)

    def rules(self, position: Position) -> list[str]:
        words, rules, seat = self._words, self.game.rules, _seat(position)
        own, other = rules.for_seat(seat), rules.for_seat(1 - seat)
        lines = [words("model.game")]
        for title, (paragraph,) in rule_topics(own, other, words, leave_out="prompts"):
            lines.append(words("page.setting", label=title, value=paragraph))
        deck, missing = own.deck.split(), set(FULL_DECK.split()) - set(own.deck.split())
        if len(missing) > len(deck):
            lines.append(words("house_rule.deck", deck=own.deck))
        elif missing:
            lines.append(words("model.missing", cards=" ".join(sorted(missing, key=action_id))))
        for name in ("king_as_heavy", "fatigue_from"):  # the help has the other house rules
            if getattr(own, name):
                lines.append(words(f"house_rule.{name}", **vars(own)))
        lines = [_CHINESE_NAME.sub("", line) for line in lines]
        if differences := {k: v for k, v in vars(other).items() if v != getattr(own, k)}:
            lines.append(words("model.opponent_rules", changes=changes_text(differences, words)))
        return lines

    def _names(self, seat: int) -> list[str]:
        return [self._words("page.you" if each == seat else "model.opponent") for each in (0, 1)]

    def history(self, position: Position) -> list[str]:
        seat = _seat(position)
        narrator = Narrator(self._names(seat), self.language)
        since = max(_last_turn_played(position.events, seat), 1)
        frames = frames_from(self.game.rules, position.events, seat)
        lines = [narrator.line(each).translate(_LETTERS) for each in frames if each.turn >= since]
        return [self.say("events"), *lines] if lines else []

    def situation(self, position: Position) -> list[str]:
        view, seat, words = _view(position), _seat(position), self._words
        names = self._names(seat)
        lines = [words("model.turn", turn=view.turn, who=names[view.turn_owner], pile=view.pile)]
        for player in (seat, 1 - seat):
            hand = " ".join(view.hands[player] or ()) or words("model.nothing")
            key = "model.own_side" if player == seat else "model.other_side"
            facts = [words(key, hp=view.hp[player], hand=hand, size=view.hand_sizes[player])]
            states = {"rage": view.rage[player], "stance": view.stance == player}
            facts += [words(f"model.{name}") for name, holds in states.items() if holds]
            if (laid := view.face_down[player]) is not None:
                key = "model.laid_unseen" if laid == HIDDEN else "model.laid"
                facts.append(words(key, card=laid))
            lines.append(words("game.between_sentences").join(facts))
        cards = {"discards": view.discards, "traced": view.traced[1 - seat]}
        lines += [words(f"model.{key}", cards=" ".join(cards[key])) for key in cards if cards[key]]
        if unseen := view.discard_size - len(view.discards):
            lines.append(words("model.buried", count=unseen))
        if view.hits:
            lines.append(words("model.hits", hits=view.hits))
        prompt = prompt_from(self.game.rules, view, position.observation, words)
        lines.append(words("model.asked", title=prompt.title, text=prompt.text))
        return [line.translate(_LETTERS) for line in lines]

    def options(self, position: Position) -> list[Option]:
        """Only a strike's suit and rank matter. Other cards of one role are equal, unless the
        opponent knows of one and not of another."""
        view, seat = _view(position), _seat(position)
        equal: dict[object, list[str]] = {}
        for move in view.legal:
            is_unique = move.islower() or role_of(move) == "strike"
            kind = move if is_unique else (role_of(move), move in view.traced[seat])
            equal.setdefault(kind, []).append(move)
        prompt = prompt_from(self.game.rules, view, position.observation, self._words)
        shown = {each.move: each for each in prompt.options}
        return [
            Option(
                moves[0],
                tuple(map(action_id, moves)),
                shown[moves[0]].does.translate(_LETTERS),
                {
                    name: action_id(move)
                    for move in moves
                    for name in (move, shown[move].name, *_reversed(move))
                },
            )
            for moves in equal.values()
        ]


def _reversed(move: str) -> list[str]:
    """A card with its rank first, as 4S and 4♠."""
    return [] if move.islower() else [name[1:] + name[0] for name in (move, card_text(move))]
