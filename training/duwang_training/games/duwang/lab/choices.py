"""Counting the choices that players make and the shape of their games."""

from typing import Any

import numpy as np

from duwang_env.duwang.engine.cards import CARDS, COMBOS, FINISHERS, HEAVIES, PASS, STRIKES
from duwang_env.duwang.engine.log import CARD, KIND, PLAYER, Result
from duwang_env.duwang.engine.state import NOBODY, Decision
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules
from duwang_training.games.duwang.event_counts import PlayCounts
from duwang_training.lab.event_counts import average, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure, figures_in

# The rules make no difference between A and 2, or between J and Q.
KINDS = ("A/2", "3", "4", "5", "6", "7", "8", "9", "10", "J/Q", "K")
KIND_OF = np.array([0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 10]).repeat(4)
STAGES = ("early", "middle", "late")
HP_BANDS = ("top_quarter", "third_quarter", "second_quarter", "bottom_quarter")
_STRIKE_KINDS, _NO_DEFENCE = range(1, 8), 0
_SPENDING = {
    "A/2": (COMBOS, Decision.MAIN, Decision.CHAIN),
    "J/Q": (HEAVIES, Decision.POTION, Decision.HEAVY),
}
_CELLS = len(KINDS) * len(STAGES)
_BIG_TURNS = {"a_quarter": 0.25, "half": 0.5, "all": 1}


def _bands(hp: np.ndarray, rules: Rules, count: int) -> np.ndarray:
    return np.minimum((rules.start_hp - hp.astype(np.int64)) * count // rules.start_hp, count - 1)


def stages(states: np.ndarray, rules: Rules) -> np.ndarray:
    """By the third of the starting HP in which the lower of the two players stands."""
    return _bands(states["hp"].min(axis=1), rules, len(STAGES))


class ChoiceCounts(PlayCounts):
    """Adds the players' choices. Some counts have a column for each kind of card and stage."""

    def begin(self, batch: DuwangBatch) -> None:
        super().begin(batch)
        games, cells = len(batch.rows), _CELLS
        self._drawn = np.zeros((games, 2, cells), np.int32)
        self._leader = np.zeros(games, np.int64)
        self._hp_before_attack = batch.states["hp"].copy()
        self._note_draws(batch, batch.rows, batch.states)

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        super().moved(batch, rows, before, actions)
        after, over = batch.states[rows], batch.over[rows]
        self._note_spending(rows, before, actions)
        self._note_openings(batch, rows, before, actions)
        self._note_draws(batch, rows, before)
        leader = np.sign(after["hp"][:, 0] - after["hp"][:, 1])
        self._counts["lead changes"][rows] += leader * self._leader[rows] < 0
        self._leader[rows] = np.where(leader, leader, self._leader[rows])
        won = over & (after["winner"] != NOBODY)
        # An attack wins within a turn. Only fatigue ends a game as the next turn begins.
        by_attack = after["turns_played"] == before["turns_played"]
        self._note_wins(rows[won], after["winner"][won], by_attack[won])
        calm = ~over & (after["hits"] == 0)
        self._hp_before_attack[rows[calm]] = after["hp"][calm]

    def _columns(self, name: str) -> np.ndarray:
        if name not in self._counts:
            self._counts[name] = np.zeros((len(self._leader), _CELLS), np.int32)
        return self._counts[name]

    def _count(self, name: str, rows: np.ndarray, columns: np.ndarray, where: np.ndarray) -> None:
        self._columns(name)[rows[where], columns[where]] += 1

    def _note_spending(self, rows: np.ndarray, before: np.ndarray, actions: np.ndarray) -> None:
        own_hp = before["hp"][np.arange(len(rows)), before["mover"]]
        band, decision = _bands(own_hp, self._rules, len(HP_BANDS)), before["decision"]
        for name, (cards, on_potion, on_damage) in _SPENDING.items():
            spent = cards >> actions & 1 == 1
            self._count(f"{name} potion", rows, band, spent & (decision == on_potion))
            self._count(f"{name} damage", rows, band, spent & (decision == on_damage))
        able = (decision == Decision.MAIN) & (before["drank"] == 0) & (before["legal"] & COMBOS > 0)
        self._count("could drink", rows, band, able)
        self._count("drank", rows, band, able & (COMBOS >> actions & 1 == 1))

    def _note_openings(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        kinds = np.where(actions < CARDS, KIND_OF[actions % CARDS], _NO_DEFENCE)
        decision = before["decision"]
        opening = (decision == Decision.MAIN) | (decision == Decision.COUNTER)
        self._count("opened", rows, kinds, opening & (STRIKES >> actions & 1 == 1))
        defending = decision == Decision.DEFEND
        self._count("defended", rows, kinds, defending)
        opener = before["face_down"].astype(np.int64)
        beaten = (actions // 4 > opener // 4) & (
            (actions % 4 == opener % 4) | (before["stance"] == before["mover"])
        )
        matched = (actions != PASS) & (beaten | (actions // 4 == opener // 4))
        by_king = FINISHERS >> actions & 1 == 1
        self._count("stopped", rows, kinds, defending & (matched | by_king))

    def _note_draws(self, batch: DuwangBatch, rows: np.ndarray, states: np.ndarray) -> None:
        events, event_rows = batch.latest_events(rows)
        draws = events[:, KIND] == Result.DRAW
        stage = np.zeros(len(batch.rows), np.int64)
        stage[rows] = stages(states, self._rules)
        drawn, games = events[draws], event_rows[draws]
        cells = stage[games] * len(KINDS) + KIND_OF[drawn[:, CARD]]
        np.add.at(self._drawn, (games, drawn[:, PLAYER], cells), 1)

    def _note_wins(self, rows: np.ndarray, winners: np.ndarray, by_attack: np.ndarray) -> None:
        self._columns("drawn")[rows] = self._drawn[rows].sum(axis=1)
        self._columns("drawn and won")[rows] = self._drawn[rows, winners]
        self._counts["won by attack"][rows] = by_attack
        taken = self._hp_before_attack[rows, 1 - winners] * by_attack
        self._counts["last attack"][rows] = taken
        for name, part in _BIG_TURNS.items():
            self._counts[f"killed from {name}"][rows] = taken >= part * self._rules.start_hp


def describe_choices(counts: ChoiceCounts, rules: Rules) -> dict[str, Figure]:
    def shares(tops: np.ndarray, bottoms: np.ndarray, labels: dict[str, int]) -> dict[str, Any]:
        bottoms = np.broadcast_to(bottoms, tops.shape)
        return {label: share(tops[:, at], bottoms[:, at]) for label, at in labels.items()}

    decided = counts["decided"]
    bands = {band: index for index, band in enumerate(HP_BANDS)}
    strikes = {KINDS[kind]: kind for kind in _STRIKE_KINDS}
    guards = strikes | ({"K": KINDS.index("K")} if rules.king_blocks else {})
    opened, defended, by_attack = counts["opened"], counts["defended"], counts["won by attack"]
    rates = {
        **({"wins_by_fatigue": share(decided - by_attack, decided)} if rules.fatigue_from else {}),
        "one_turn_kills": {
            f"from_{name}": share(counts[f"killed from {name}"], decided) for name in _BIG_TURNS
        },
        "choices": {
            "drinks_when_able": shares(counts["drank"], counts["could drink"], bands),
            "spent_on_potions": {
                name: shares(
                    counts[f"{name} potion"],
                    counts[f"{name} potion"] + counts[f"{name} damage"],
                    bands,
                )
                for name in _SPENDING
            },
            "opens_with": shares(opened, opened.sum(axis=1, keepdims=True), strikes),
            "defends_with": shares(
                defended, defended.sum(axis=1, keepdims=True), guards | {"nothing": _NO_DEFENCE}
            ),
            "defence_meets_the_strike": shares(counts["stopped"], defended, guards),
        },
        "win_rate_when_drawn": {
            stage: shares(
                counts["drawn and won"],
                counts["drawn"],
                {kind: row * len(KINDS) + column for column, kind in enumerate(KINDS)},
            )
            for row, stage in enumerate(STAGES)
        },
    }
    numbers = {
        "lead_changes": counts.per_game("lead changes"),
        "hp_taken_by_the_last_attack": average(counts["last attack"], by_attack),
    }
    return figures_in(NUMBER, numbers) | figures_in(SHARE, rates)
