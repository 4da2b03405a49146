"""Games that keep the same luck after they part, and in which a card can turn into a blank."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.content_data import BLANKED
from duwang_env.kingdom_war.definitions import Card
from duwang_env.kingdom_war.determinize import Redraw
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options


def with_spares(content: Content, like: Iterable[Card]) -> Content:
    """With a blank for each suit and rank among some cards, after all its own."""
    *_, (kind, faces) = (each for each in content.to_dict()["deck"].items() if each[1])
    spares = dict.fromkeys(card.suit + card.rank + BLANKED for card in like)
    return content.extended({"deck": {kind: [*faces, *spares]}})


class _TurnLuck(random.Random):
    """A resampled game has a plain `Random` in its place, and so cannot foresee the real draws."""


class _PairedTable(Table):
    """One more card drawn would shift every later draw. So each turn shuffles the cards of the pile
    that nobody has seen, in an order that depends only on the seed and the turn."""

    def __init__(self, options: Options, content: Content, seed: int, deck_size: int) -> None:
        super().__init__(options, content, seed)
        self.pile = [card for card in self.pile if card.index < deck_size]
        self.left_out = frozenset(card.name for card in content.cards[deck_size:])
        self.luck = self._random.getrandbits(64)
        self._random = _TurnLuck(self.luck - 1)
        self.stands_for: dict[int, int] = {}  # a card's index, by that of its blank

    def pause(self, actions: int | None = None, *, between_turns: bool = False) -> None:
        if between_turns and isinstance(self._random, _TurnLuck):
            self._random = chance = _TurnLuck(self.luck + self.turn)
            keys = [chance.random() for _ in self.content.cards]
            for blank, card in self.stands_for.items():
                keys[blank] = keys[card]
            unseen = [at for at in range(len(self.pile)) if at not in self.peeked]
            mixed = sorted((self.pile[at] for at in unseen), key=lambda card: keys[card.index])
            for at, each in zip(unseen, mixed, strict=True):
                self.pile[at] = each
        super().pause(actions, between_turns=between_turns)


class Swap(NamedTuple):
    """A blank takes the place of a card in a seat's hand, at a pause after so many moves."""

    pause: int
    moves: int
    seat: int
    card: Card
    blank: Card

    def apply(self, table: _PairedTable) -> None:
        card, blank, hand = self.card, self.blank, table.seats[self.seat].hand
        hand[hand.index(card)] = blank
        table.left_out ^= {card.name, blank.name}
        table.stands_for[blank.index] = card.index
        table.reshuffled = tuple(blank if each is card else each for each in table.reshuffled)
        if card in table.sightings:
            table.sightings[blank] = table.sightings.pop(card)


class PairedGame(Game):
    """Its content comes from `with_spares`, and only the first `deck_size` cards are dealt.

    A game and its forks thus have one observation, and one agent can play them all in a batch.
    """

    def __init__(self, options: Options, content: Content, seed: int, deck_size: int) -> None:
        self._deck_size = deck_size
        super().__init__(options, seed=seed, content=content)

    def _new_table(self) -> Table:
        return _PairedTable(self.options, self.content, self._first_seed, self._deck_size)

    def swap_now(self, seat: int, card: Card) -> Swap:
        """For a fork at the pause that the game is passing."""
        spares, face = self.content.cards[self._deck_size :], (card.suit, card.rank)
        blank = next(each for each in spares if (each.suit, each.rank) == face)
        return Swap(self._table.pauses, len(self._moves), seat, card, blank)

    def forks(self, swaps: Iterable[Swap]) -> Iterator["PairedGame"]:
        """For each, from the earliest on, this game as it then stood, with that swap made."""
        snapshot = None
        for swap in swaps:
            fork = self._sibling()
            # As a redraw, the swap is made again whenever the fork is copied or resampled.
            fork._snapshot, fork._redraws = snapshot, (cast(Redraw, swap),)
            fork._replay(self._moves[: swap.moves], keep=swap.pause)
            snapshot = fork._snapshot  # which was taken before the swap
            yield fork
