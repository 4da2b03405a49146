"""A second reading of docs/rules.md in plain Python, which shares no code with the engine.

The whole game is one generator: it yields each decision and is sent the move. It has no random
numbers, as it is handed every draw, and it checks that each one is in its own pile.
"""

from collections import Counter

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
DECK = [suit + rank for rank in RANKS for suit in "SHDC"]
RANK = {card: RANKS.index(card[1:]) + 1 for card in DECK}

STRIKES = {card for card in DECK if 3 <= RANK[card] <= 9}
COMBOS = {card for card in DECK if card[1:] in ("A", "2")}
HEAVIES = {card for card in DECK if card[1:] in ("J", "Q")}
BREAKS = {card for card in DECK if card[1:] == "10"}
FINISHERS = {card for card in DECK if card[1:] == "K"}

PASS = "pass"


class KnockoutError(Exception):
    """Unwinds the game from the loss of the last HP."""


def link_between(before, strike):
    """The kind of link that joins two strikes, or None (D19)."""
    gap = RANK[strike] - RANK[before]
    if gap == 0:
        return "same"
    if strike[0] == before[0]:
        return None
    return {1: "up", -1: "down"}.get(gap)


class Reference:
    """One game. `player`, `decision` and `legal` describe the move that `play` waits for."""

    def __init__(self, rules, position=None, draws=()):
        self.rules = rules
        self.draws = iter(draws)
        self.hp = [rules.start_hp, rules.start_hp]
        self.hands = [set(), set()]
        self.pile = set(rules.deck.split())  # D26
        self.shown = set()  # the face-up discards
        self.hidden = [set(), set()]  # each player's face-down discards
        self.face_down = [None, None]
        self.stance = None
        self.turn = 1
        self.owner = 0
        self.outcome = None
        self.events = Counter()  # what happened, so that a test can tell what it has covered
        self._script = self._game(position)
        self.player, self.decision, self.legal = next(self._script)

    def play(self, move):
        assert move in self.legal, f"{move} is not among {sorted(self.legal)}"
        self.player, self.decision, self.legal = self._script.send(move)

    def in_rage(self, player):  # D4
        return 0 < self.hp[player] <= self.rules.rage_threshold

    def _game(self, position):
        if position is None:  # D1
            self._draw(0, self.rules.first_hand)
            self._draw(1, self.rules.second_hand)
        else:
            self.owner = position["turn_owner"]
            self.hp = list(position["hp"])
            self.hands = [set(hand) for hand in position["hands"]]
            self.shown = set(position["discards"])
            self.pile -= self.hands[0] | self.hands[1] | self.shown
        try:
            yield from self._turn(self.owner)
            while self.turn < self.rules.max_turns:  # D5
                self.turn += 1
                self.owner = 1 - self.owner
                yield from self._turn(self.owner)
            self.outcome = (None, "turn_limit")
        except KnockoutError:  # D2
            self.outcome = (1 - self.hp.index(0), "knockout")
        self.events[self.outcome[1]] += 1
        yield None, None, set()

    def _draw(self, player, count):  # D3
        for _ in range(count):
            if not self.pile:
                self.pile = self.shown | self.hidden[0] | self.hidden[1]
                self.shown, self.hidden = set(), [set(), set()]
                self.events["reshuffle"] += 1
            if not self.pile:
                return
            card = next(self.draws, None)
            assert card in self.pile, f"the next draw, {card}, is not in the pile"
            self.pile.remove(card)
            self.hands[player].add(card)

    def _ask(self, player, decision, cards, words=(PASS,)):
        """Take one move out of `words` and those `cards` that are in hand (D25)."""
        legal = (self.hands[player] & cards) | set(words)
        if legal == {PASS}:
            return PASS
        self.events[decision] += 1
        move = yield player, decision, legal
        self.hands[player].discard(move)
        return move

    def _show(self, player, decision, cards, words=(PASS,)):
        """As `_ask`, for a card that is played face up."""
        move = yield from self._ask(player, decision, cards, words)
        if move in cards:
            self.shown.add(move)
        return move

    def _turn(self, me):
        rules, hand = self.rules, self.hands[me]
        if rules.fatigue_from and self.turn >= rules.fatigue_from:  # D30
            self.hp[me] -= 1
            self.events["fatigue" if self.hp[me] else "fatal fatigue"] += 1
            if not self.hp[me]:
                raise KnockoutError
        self._draw(me, rules.refill_to - len(hand))  # D6
        while len(hand) > rules.trim_to:
            self.hidden[me].add((yield from self._ask(me, "trim", hand, ())))

        words = []  # D7
        if hand & (COMBOS | HEAVIES) or not rules.stance_costs_card:
            words.append("stance")
        if not hand & STRIKES or not rules.mulligan_needs_no_strike:
            words.append("mulligan")
        strikes, potions_left = STRIKES, rules.potions_per_turn
        while True:
            can_drink = hand & HEAVIES and self.hp[me] < rules.start_hp and potions_left
            move = yield from self._ask(
                me, "main", strikes | COMBOS if can_drink else strikes, words
            )
            if move not in COMBOS:
                break
            self.shown.add(move)  # D8
            yield from self._show(me, "potion", HEAVIES, ())
            self.hp[me] = min(self.hp[me] + rules.potion_heal, rules.start_hp)
            words, potions_left = [PASS], potions_left - 1
            strikes = STRIKES if rules.attack_after_potion else set()

        if move in STRIKES:
            yield from self._attack(me, move)
        elif move == "mulligan":
            yield from self._mulligan(me)
        elif move == "stance" and rules.stance_costs_card:  # D9
            yield from self._show(me, "stance_cost", COMBOS | HEAVIES, ())
        self.stance = me if move == "stance" else None

    def _mulligan(self, me):  # D10
        hand, count = self.hands[me], 0
        while (card := (yield from self._ask(me, "mulligan", hand, [PASS] * bool(count)))) != PASS:
            self.hidden[me].add(card)
            count += 1
        self._draw(me, count)

    def _answer(self, player, strike, decision, cards=STRIKES):
        """`player` lays a strike face down and the other answers it blind (D11, D15)."""
        self.face_down[player] = strike
        answer = yield from self._show(1 - player, decision, cards)
        self.face_down[player] = None
        self.shown.add(strike)
        return answer

    def _attack(self, attacker, opener, depth=0):
        defender = 1 - attacker
        guards = STRIKES | FINISHERS if self.rules.king_blocks else STRIKES
        guard = yield from self._answer(attacker, opener, "defend", guards)
        in_stance, self.stance = self.stance == defender, None  # D9: good for one defence
        if guard in FINISHERS:  # D29
            self.events["king block"] += 1
            return
        gap = -1 if guard == PASS else RANK[guard] - RANK[opener]

        if gap > 0 and (in_stance or guard[0] == opener[0]):  # D13
            self.events["block" if guard[0] == opener[0] else "stance block"] += 1
            return
        countered = gap == 0  # D14
        if countered and not in_stance:
            blade = yield from self._ask(defender, "clash", STRIKES)
            if blade == PASS:
                return
            reply = yield from self._answer(defender, blade, "clash_reply")  # D15
            countered = reply == PASS or RANK[blade] > RANK[reply]
            self.events["clash won" if countered else "clash lost"] += 1
        if not countered:  # D12
            yield from self._chain(attacker, opener)
        elif (opener := (yield from self._ask(defender, "counter", STRIKES))) != PASS:  # D16
            self.events["stance counter" if in_stance else "clash counter"] += 1
            self.events["deep counter"] += depth > 0
            yield from self._attack(defender, opener, depth + 1)

    def _chain(self, attacker, card):
        rules, hits, strikes, used = self.rules, 0, 0, set()
        heavies = HEAVIES | FINISHERS if rules.king_as_heavy else HEAVIES  # D28
        while card in STRIKES:
            heavy = yield from self._show(attacker, "heavy", heavies)  # D17
            self.events["king heavy"] += heavy in FINISHERS
            damage = rules.rage_damage if self.in_rage(attacker) else rules.strike_damage
            if heavy != PASS and not (yield from self._is_broken(attacker)):
                damage += rules.heavy_bonus
            self.events["rage"] += self.in_rage(attacker)
            self._hit(1 - attacker, damage)
            hits, strikes = hits + 1, strikes + 1

            before, allowed = card, self._allowed_links(used)
            links = {c for c in STRIKES if link_between(before, c) in allowed}
            card = yield from self._show(
                attacker, "chain", links if "down" in used else links | COMBOS
            )
            if card in STRIKES:
                used.add(link_between(before, card))
                self.events[link_between(before, card)] += 1
            elif card in COMBOS:
                if (yield from self._is_broken(attacker)):
                    return
                used.add("combo")
                hits += rules.combos_count_as_hits
                finishers = FINISHERS if hits >= rules.finisher_min_hits else set()  # D22
                card = yield from self._show(attacker, "after_combo", STRIKES | finishers)  # D21
        if card in FINISHERS:
            self.events["finisher"] += 1
            extra = strikes * rules.finisher_per_hit  # D27
            self.events["grown finisher"] += extra > 0
            self._hit(1 - attacker, rules.finisher_damage + extra)

    def _allowed_links(self, used):  # D20
        if "combo" in used:
            return {"same"}
        if used and not self.rules.mixed_chains:
            return used
        return {"same"} | (used & {"up", "down"} or {"up", "down"})

    def _is_broken(self, attacker):  # D23
        player, count = 1 - attacker, 0
        while (yield from self._show(player, "break", BREAKS)) != PASS:
            player, count = 1 - player, count + 1
        self.events[f"{count} breaks"] += 1
        return count % 2 == 1

    def _hit(self, victim, damage):  # D18
        self.hp[victim] = max(self.hp[victim] - damage, 0)
        room = self.rules.hand_limit - len(self.hands[victim])
        self.events["full hand"] += damage > room
        self._draw(victim, min(damage, room))
        if self.hp[victim] == 0:
            raise KnockoutError
