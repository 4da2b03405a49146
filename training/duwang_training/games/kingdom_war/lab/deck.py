"""Every card's worth from one shared set of games, whose decks have a few blanks added.

Each draw is an experiment by itself, since chance picks the card. So the seat's win is regressed on
what it drew, less what it could expect from that pile. The critic's verdict from before the draw is
taken off the win. That removes noise, and however wrong it is, it cannot know the card.
"""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from duwang_agents import load
from duwang_agents.kingdom_war.search.lookahead import Critic
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.games.kingdom_war.lab.blanks import with_spares
from duwang_training.games.kingdom_war.lab.cards import card_counts, card_kinds
from duwang_training.games.kingdom_war.lab.offers import OfferTally
from duwang_training.games.kingdom_war.lab.trials import dealt, play_out
from duwang_training.lab.counts import Block, Counts, block_of
from duwang_training.lab.players import Player, agent_for
from duwang_training.stats.intervals import Estimate, mean

_CARDS_A_BLANK = 25
_FEWEST_DRAWS = 20  # behind a worth
_USUAL_CHANCE = 0.35  # of a seat, until the critic's first verdict


class _Draws:
    """Those of one game. They are read at each pause, against the pile of the pause before."""

    def __init__(self, game: Game, deck: Content) -> None:
        self.game, self.judged_turn = game, 0
        self.verdict = self._earlier = np.full(game.options.seats, _USUAL_CHANCE)
        kinds, cards = card_kinds(deck), game.content.cards
        columns = [kinds.index(each.kind.name) for each in deck.cards]
        self._kinds = np.zeros((len(cards), len(kinds)))  # an added blank has no column
        self._kinds[np.arange(len(columns)), columns] = 1
        self._unseen, self._read = list(cards), 0
        self._rows: list[tuple[int, float, np.ndarray]] = []
        game._table.on_pause = self._at_pause
        self._at_pause()  # for the opening hands

    def _at_pause(self) -> None:
        table = self.game._table
        events = [event for event, _ in table.log[self._read :]]
        draws = [each for each in events if each.kind == "draw"]
        if draws and not any(each.kind == "peek" for each in events):  # or a seat chose its cards
            unseen = {card.name: card.index for card in self._unseen}
            for draw in draws:
                if drawn := [unseen[name] for name in draw.cards if name in unseen]:
                    assert draw.seat is not None
                    expected = len(drawn) * self._kinds[list(unseen.values())].mean(axis=0)
                    luck = self._kinds[drawn].sum(axis=0) - expected
                    self._rows.append((draw.seat, self._earlier[draw.seat], luck))
                    unseen = {name: at for name, at in unseen.items() if at not in drawn}
        self._read, self._earlier = len(table.log), self.verdict
        self._unseen = [card for at, card in enumerate(table.pile) if at not in table.peeked]

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The two sides of the normal equations, once the game is over."""
        self._at_pause()
        assert self.game.outcome
        seats, verdicts, luck = map(np.array, zip(*self._rows, strict=True))
        wins = np.array(self.game.outcome.rewards)[seats] > 0
        return luck.T @ luck, luck.T @ (wins - verdicts)


class _Judge(OfferTally):
    """It asks the critic at the first choice of each turn."""

    def __init__(self, draws: list[_Draws], critic: Critic, deck: Content) -> None:
        super().__init__(len(draws), deck)
        self._draws, self._critic = draws, critic

    def moved(self, batch: Any, rows: np.ndarray, *_: object, **__: object) -> None:
        super().moved(batch, rows)
        moving = (self._draws[row] for row in rows.tolist())
        if due := [each for each in moving if each.judged_turn != each.game._table.turn]:
            for each, verdict in zip(due, self._critic([each.game for each in due]), strict=True):
                each.verdict, each.judged_turn = verdict, each.game._table.turn


def play_shared(player: Player, game: KingdomWarSpec, seed: int, deals: list[int]) -> Block:
    cards, chance = game.content.cards, random.Random(derive(seed, "blanks", deals[0]))
    faces = sorted(cards, key=lambda _: chance.random())[: 1 + len(cards) // _CARDS_A_BLANK]
    spec = game.with_content(with_spares(game.content, faces))
    games = [dealt(spec, seed, deal) for deal in range(*deals)]
    draws = [_Draws(each, game.content) for each in games]
    judge = _Judge(draws, load("master", game=spec).win_chances, game.content)
    with agent_for(player, spec) as agent:
        play_out(games, agent, derive(seed, "agents", deals[0]), judge)
    squares, scores = zip(*(each.totals() for each in draws), strict=True)
    fit = {"luck squared": np.sum(squares, axis=0)[None], "luck by wins": np.array(scores)}
    return dict(judge.counts) | block_of(list(map(card_counts, games))) | fit


class DeckFit:
    def __init__(self, counts: Counts, content: Content) -> None:
        square, self._kinds = counts["luck squared"].sum(axis=0), card_kinds(content)
        # Each game's own estimate. The games are independent, as the draws of one are not.
        self._each = len(counts) * counts["luck by wins"] @ np.linalg.pinv(square, hermitian=True)
        self._draws = np.diag(square)  # nearly
        self._enough = square.sum() >= _FEWEST_DRAWS  # of the blanks

    def mean_worth(self, kinds: Sequence[str]) -> Estimate | None:
        columns = list(map(self._kinds.index, kinds))
        if not self._enough or self._draws[list(set(columns))].sum() < _FEWEST_DRAWS:
            return None
        return mean(self._each[:, columns].mean(axis=1))
