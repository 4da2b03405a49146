"""Duwang's observation in plain Python, to port to another engine.

`Table` keeps what a referee knows, and is fed the referee's events in order.
docs/other-languages.md explains the rest.
"""

from collections import Counter
from typing import Any

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
CARDS = [suit + rank for rank in RANKS for suit in "SHDC"]
COMBOS, STRIKES = CARDS[:8], CARDS[8:36]
DECISIONS = [
    *("trim", "main", "potion", "stance_cost", "mulligan", "defend", "clash", "clash_reply"),
    *("counter", "heavy", "break", "chain", "after_combo"),
]


class Player:
    def __init__(self, hp: int) -> None:
        self.hp = hp
        self.hand: set[str] = set()
        self.buried: set[str] = set()
        self.face_down: set[str] = set()
        self.trace(set())

    def trace(self, cards: set[str]) -> None:
        self.traced, self.held, self.surely_buried, self.either = set(cards), len(self.hand), 0, 0

    def bury(self, card: str) -> None:
        if self.held:
            self.surely_buried += self.held == len(self.hand)
            self.either += self.held != len(self.hand)
            self.held -= 1
        self.hand.remove(card)
        self.buried.add(card)


class Table:
    def __init__(self, rules: dict[str, Any]) -> None:
        changes = [rules["roster"][name] for name in rules.get("characters", ())] or [{}, {}]
        self.rules, self.own = rules, [{**rules, **each} for each in changes]  # by seat
        self.players = [Player(each["start_hp"]) for each in self.own]
        self.discards: set[str] = set()
        self.stance: int | None = None
        self.begin_turn(0, 1)

    def begin_turn(self, owner: int, number: int) -> None:
        self.owner = self.attacker = owner
        self.turns_played, self.strike, self.counts = number - 1, "", Counter[str]()
        if self.stance == owner:
            self.stance = None

    def reveal(self, player: Player, card: str) -> None:
        if card in player.traced:
            if player.held:
                player.held -= 1
            elif player.either:
                player.either -= 1
        for each in self.players:
            each.traced.discard(card)
        player.hand.discard(card)
        self.discards.add(card)

    def show_hand(self, player: Player, other: Player) -> None:
        if player.held + player.surely_buried + player.either == len(player.traced):
            deduced = player.traced - player.hand
            player.buried -= deduced
            other.traced -= deduced
            self.discards |= deduced
        player.trace(player.hand)

    def update(self, kind: str, seat: Any, card: Any, amount: int) -> None:
        if kind in DECISIONS:
            self.move(kind, seat, card)
        elif kind == "turn":
            self.begin_turn(seat, amount)
        elif kind == "draw":
            self.players[seat].hand.add(card)
        elif kind == "hp":
            self.players[seat].hp = amount
        elif kind == "counterattack":
            self.attacker, self.strike = seat, ""
        elif kind == "reshuffle":
            self.discards = set()
            for each in self.players:
                each.trace(each.hand | each.buried)
                each.buried = set()
        self.counts["hits"] += kind in ("hit", "rage_hit")

    def move(self, decision: str, seat: int, move: str) -> None:
        player, other, counts = self.players[seat], self.players[1 - seat], self.counts
        if decision in ("defend", "clash_reply"):
            self.reveal(other, laid := other.face_down.pop())
            if decision == "defend":
                self.strike, self.stance = laid, None
        if decision == "stance_cost" or (move == "stance" and not self.rules["stance_costs_card"]):
            self.stance = seat
        if move == "mulligan" and self.rules["mulligan_needs_no_strike"]:
            self.show_hand(player, other)
        if move == "pass" and decision == "break":
            counts["combos"] += counts["combo_pending"] and counts["breaks"] % 2 == 0
            counts["breaks"] = counts["heavy_pending"] = counts["combo_pending"] = 0
        if move not in CARDS:
            return
        if decision in ("trim", "mulligan"):
            player.bury(move)
        elif decision in ("main", "clash", "counter") and move in STRIKES:
            player.hand.remove(move)
            player.face_down.add(move)
        else:
            self.reveal(player, move)
        counted = {"potion": "drank", "mulligan": "mulliganed", "break": "breaks"}
        counts[counted.get(decision, "")] += 1
        counts["heavy_pending"] |= decision == "heavy"
        counts["combo_pending"] |= decision == "chain" and move in COMBOS
        if decision in ("chain", "after_combo") and move in STRIKES:
            if decision == "chain":
                step = CARDS.index(move) // 4 - CARDS.index(self.strike) // 4
                counts[{0: "linked_same", 1: "linked_up", -1: "linked_down"}[step]] = 1
            self.strike = move

    def observation(self, seat: int, decision: str) -> list[float]:
        """What the player in `seat` sees when asked that decision."""
        me, opp, counts = self.players[seat], self.players[1 - seat], self.counts
        traced = opp.traced - me.hand - me.buried - me.face_down
        sets = (me.hand, self.discards, me.buried, traced, me.traced)
        out_of_pile = self.discards.union(*(p.hand | p.buried | p.face_down for p in (me, opp)))
        flags = ("linked_same", "linked_up", "linked_down", "heavy_pending", "combo_pending")
        numbers: list[float] = [
            *(card in each for each in sets for card in CARDS),
            *(card in each for each in ({self.strike}, me.face_down) for card in STRIKES),
            *(each == decision for each in DECISIONS),
            *(each.hp / 20 for each in (me, opp)),
            *(self.players[at].hp <= self.own[at]["rage_threshold"] for at in (seat, 1 - seat)),
            *(self.stance == each for each in (seat, 1 - seat)),
            *(len(each.hand) / 10 for each in (me, opp)),
            (len(self.rules["deck"].split()) - len(out_of_pile)) / 52,
            *(len(opp.buried) / 10, len(opp.face_down), seat, self.turns_played / 200),
            *(self.owner == seat, self.attacker == seat),
            *(counts["drank"], counts["mulliganed"] / 10, counts["hits"] / 4, counts["combos"] / 4),
            *(counts[name] for name in flags),
            counts["breaks"] / 4,
            *(n / 10 for each in (opp, me) for n in (each.held, each.surely_buried, each.either)),
        ]
        return list(map(float, numbers))
