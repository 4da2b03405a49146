"""Duwang in plain Python, to copy and edit. D1 to D31 are the numbered rules of docs/rules.md.

Try: duwang match random random --game examples.plain_duwang:Duwang --set seats=3 --set jokers=2
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from duwang_env import TurnBasedGame

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
DECK = tuple(suit + rank for rank in RANKS for suit in "SHDC")
RANK = {card: RANKS.index(card[1:]) + 1 for card in DECK}
SUIT = {card: card[0] for card in DECK}

STRIKES = {card for card in DECK if 3 <= RANK[card] <= 9}
COMBOS = {card for card in DECK if card[1:] in ("A", "2")}
HEAVIES = {card for card in DECK if card[1:] in ("J", "Q")}
BREAKS = {card for card in DECK if card[1:] == "10"}
FINISHERS = {card for card in DECK if card[1:] == "K"}
ROLES = {
    "strikes": STRIKES,
    "combos": COMBOS,
    "heavies": HEAVIES,
    "breaks": BREAKS,
    "finishers": FINISHERS,
}
JOKERS = ("big_joker", "small_joker")

CHARACTER_FIELDS = {
    *("start_hp", "refill_to", "strike_damage", "rage_damage", "rage_threshold", "heavy_bonus"),
    *("finisher_damage", "finisher_min_hits", "finisher_per_hit", "potion_heal"),
    *("king_as_heavy", "king_blocks"),
}

NOBODY = -1
PASS, STANCE, MULLIGAN = "pass", "stance", "mulligan"
TARGETS = ("target+1", "target+2", "target+3")  # the player so many seats after the attacker
DECISIONS = (
    *("trim", "main", "potion", "stance_cost", "mulligan", "target", "defend", "clash"),
    *("clash_reply", "counter", "heavy", "break", "chain", "after_combo"),
)


class FaceDown(NamedTuple):
    seat: int
    card: str
    strike: str  # the card itself, or what a joker stands for


def link(before: str, strike: str) -> str | None:
    """The kind of link that joins two strikes, if any (D19)."""
    gap = RANK[strike] - RANK[before]
    if gap == 0:
        return "same"
    if SUIT[strike] == SUIT[before]:
        return None
    return {1: "up", -1: "down"}.get(gap)


@dataclass(kw_only=True, eq=False)
class Duwang(TurnBasedGame):
    """Knock the others out with chains of strikes. Each point of damage draws its victim a card.

    On your turn, drink potions (an A or 2, then a J or Q) and attack with a strike (3 to 9), or
    take the counter stance, or mulligan a hand with no strike. Only an attack's first strike can
    be defended: a higher strike of its suit blocks it, and one of its rank may clash for a
    counterattack. A strike that lands may take a heavy (J, Q), and links to a strike of its rank,
    to one of the next rank in another suit, or to a combo (A, 2). A combo leads to any strike or,
    after three hits, to a finisher (K). A 10 breaks a heavy, a combo or another 10.

    With three or four seats, each plays for themselves:
    - Every seat but the first is dealt `second_hand` cards, and turns go round the table.
    - Having laid the opening strike, the attacker picks its target if there is a choice. The
      rest of the turn is between those two: nobody else defends, breaks or is counterattacked.
    - A stance lasts until its holder defends, or until their own next turn.
    - A knockout ends the turn. The loser discards their hand face up and takes no more turns.
    - The last one standing wins. At the turn limit, which counts everyone's turns, nobody does.

    With one or two jokers, which are shuffled into the deck:
    - A joker is wild. Play any card of `deck` that you do not hold, and a joker is spent for it.
    - It is that card, in rank and suit, for that one play. One laid face down is named in secret.
    - It counts as a strike in hand, so it rules out a mulligan.
    """

    reward_range = (-1, 1)

    format: str = "duwang-rules/1"  # so that the engine's rules files open here too
    seats: int = 2
    jokers: int = 0

    start_hp: int = 20  # D1, D8
    first_hand: int = 5  # D1
    second_hand: int = 6  # D1
    refill_to: int = 5  # D6
    trim_to: int = 6  # D6
    hand_limit: int = 10  # D18
    max_turns: int = 200  # D5
    strike_damage: int = 1  # D17
    rage_damage: int = 2  # D4
    rage_threshold: int = 5  # D4
    heavy_bonus: int = 1  # D17
    finisher_damage: int = 3  # D22
    finisher_min_hits: int = 3  # D22
    potion_heal: int = 2  # D8
    potions_per_turn: int = 99  # D8
    attack_after_potion: bool = True  # D8
    stance_costs_card: bool = True  # D9
    mulligan_needs_no_strike: bool = True  # D10
    mixed_chains: bool = True  # D20
    combos_count_as_hits: bool = False  # D22

    deck: str = " ".join(DECK)  # D26
    finisher_per_hit: int = 0  # D27
    king_as_heavy: bool = False  # D28
    king_blocks: bool = False  # D29
    fatigue_from: int = 0  # D30
    roster: dict[str, dict] | None = None  # D31
    characters: tuple[str, ...] = ()  # D31

    def __post_init__(self) -> None:
        listed = self.deck.replace(",", " ").split()
        self.suited = tuple(card for card in DECK if card in listed)
        hands = self.first_hand, self.second_hand, self.trim_to
        needs = {
            "format must be duwang-rules/1": self.format == "duwang-rules/1",
            "seats must be 2, 3 or 4": 2 <= self.seats <= 4,
            "jokers must be 0, 1 or 2": 0 <= self.jokers <= 2,
            "start_hp and max_turns must be 1 or more": min(self.start_hp, self.max_turns) >= 1,
            "refill_to must be from 1 to trim_to": 1 <= self.refill_to <= self.trim_to,
            "first_hand, second_hand and trim_to must be within hand_limit": (
                max(hands) <= self.hand_limit
            ),
            "deck must list cards such as S3 H10 DA, each once": len(listed) == len(self.suited),
            "deck must hold hand_limit cards a seat": len(listed) >= self.seats * self.hand_limit,
            "start_hp and fatigue_from cannot both be 1": {self.start_hp, self.fatigue_from} != {1},
        }
        for name, value in vars(self).items():
            if isinstance(value, int):
                needs[f"{name} cannot be negative"] = value >= 0
        for need, is_met in needs.items():
            if not is_met:
                raise ValueError(need)

        # D31: `own[seat]` holds for that seat's HP, refills, attacks, potions and defences.
        cast = {name: self.as_character(name) for name in self.roster or {}}
        if len(self.characters) not in (0, self.seats) or set(self.characters) - set(cast):
            raise ValueError("characters must list a name from the roster for each seat")
        self.own = [cast[name] for name in self.characters] or [self for _ in range(self.seats)]

        self.cards = self.suited + JOKERS[: self.jokers]
        targets = TARGETS[: self.seats - 1] if self.seats > 2 else ()
        self.moves = (*self.cards, PASS, STANCE, MULLIGAN, *targets)
        self.names = (*self.cards, *DECISIONS)
        # Each stands for every use of its cards, discarding included.
        self.mechanics = {
            role: tuple(card for card in self.suited if card in cards)
            for role, cards in ROLES.items()
            if cards.intersection(self.suited)
        }

    def as_character(self, name: str) -> "Duwang":  # D31
        changes = (self.roster or {})[name]
        for rule in changes.keys() - CHARACTER_FIELDS:
            raise ValueError(f"the character {name} cannot change {rule}")
        try:
            return replace(self, **changes, roster=None, characters=())
        except ValueError as error:
            raise ValueError(f"for the character {name}, {error}") from None

    def start(self) -> None:
        seats = range(self.seats)
        self.hp = [self.own[seat].start_hp for seat in seats]
        self.in_stance = [False for _ in seats]
        self.pile = list(self.cards)
        self.hands: list[list[str]] = [[] for _ in seats]
        self.discards: list[str] = []  # the face-up ones
        self.buried: list[list[str]] = [[] for _ in seats]  # each seat's face-down discards
        self.face_down: FaceDown | None = None
        self.shown: list[list[str]] = [[] for _ in seats]  # for a mulligan, and not played since
        self.kept = [0 for _ in seats]  # how many of those must still be in hand
        self.turn, self.owner = 1, 0
        self.deal()
        self.begin_turn()

    def deal(self) -> None:  # D1
        for seat in range(self.seats):
            self.draw(seat, self.first_hand if seat == 0 else self.second_hand)

    # Decisions. Each has a case in `legal`, and a method `on_<decision>` that takes the move.

    def ask(self, seat: int, decision: str) -> None:
        """Put a decision to a seat, or pass for it if it can do nothing else (D25)."""
        self.mover, self.decision = seat, decision
        if self.legal() == [PASS]:
            self.play(PASS)

    def legal(self) -> list[str]:
        hand, own = self.hands[self.mover], self.own[self.mover]
        match self.decision:
            case "trim":  # D6
                return list(hand)
            case "main":  # D7
                return self.main_moves(hand)
            case "potion":  # D8
                return self.playable(hand, HEAVIES)
            case "stance_cost":  # D9
                return self.playable(hand, COMBOS | HEAVIES)
            case "mulligan":  # D10
                return [*hand, PASS] if self.mulliganed else list(hand)
            case "target":
                return [TARGETS[(seat - self.mover) % self.seats - 1] for seat in self.opponents()]
            case "defend":  # D11, D29
                cards = STRIKES | FINISHERS if own.king_blocks else STRIKES
            case "clash" | "clash_reply" | "counter":  # D15, D16
                cards = STRIKES
            case "heavy":  # D17, D28
                cards = HEAVIES | FINISHERS if own.king_as_heavy else HEAVIES
            case "break":  # D23
                cards = BREAKS
            case "chain":  # D19
                cards = self.links_from_here()
            case "after_combo":  # D21, D22
                hits = self.hits + self.combos if self.combos_count_as_hits else self.hits
                cards = STRIKES | FINISHERS if hits >= own.finisher_min_hits else STRIKES
        return [*self.playable(hand, cards), PASS]

    def play(self, move: str) -> None:
        getattr(self, f"on_{self.decision}")(move)

    # The turn

    def begin_turn(self) -> None:
        self.potions = self.mulliganed = 0
        self.begin_attack(self.owner, NOBODY)
        if 0 < self.fatigue_from <= self.turn:  # D30
            self.hp[self.owner] -= 1
            if self.hp[self.owner] == 0:
                return self.knock_out(self.owner)
        self.draw(self.owner, self.own[self.owner].refill_to - len(self.hands[self.owner]))  # D6
        self.trim_or_act()

    def trim_or_act(self) -> None:  # D6
        self.ask(self.owner, "trim" if len(self.hands[self.owner]) > self.trim_to else "main")

    def on_trim(self, card: str) -> None:
        self.bury(card)
        self.trim_or_act()

    def main_moves(self, hand: list[str]) -> list[str]:  # D7
        strikes, combos = self.playable(hand, STRIKES), []
        wounded = self.hp[self.owner] < self.own[self.owner].start_hp
        if wounded and self.potions < self.potions_per_turn:  # D8
            for combo in self.playable(hand, COMBOS):
                spent = self.card_for(combo)  # one joker cannot be both halves
                if self.playable([card for card in hand if card != spent], HEAVIES):
                    combos.append(combo)
        if self.potions:
            return [*strikes, *combos, PASS] if self.attack_after_potion else [*combos, PASS]
        moves = strikes + combos
        if self.playable(hand, COMBOS | HEAVIES) or not self.stance_costs_card:  # D9
            moves.append(STANCE)
        if not strikes or not self.mulligan_needs_no_strike:  # D10
            moves.append(MULLIGAN)
        return moves

    def on_main(self, move: str) -> None:
        if move in STRIKES:
            self.lay(move)
            self.choose_target()
        elif move in COMBOS:
            self.spend(move)
            self.ask(self.owner, "potion")
        elif move == STANCE and self.stance_costs_card:
            self.ask(self.owner, "stance_cost")
        elif move == STANCE:
            self.take_stance()
        elif move == MULLIGAN:
            if self.mulligan_needs_no_strike:
                self.shown[self.owner] = sorted(self.hands[self.owner])
                self.kept[self.owner] = len(self.hands[self.owner])
            self.ask(self.owner, "mulligan")
        else:
            self.end_turn()

    def on_potion(self, heavy: str) -> None:  # D8
        self.spend(heavy)
        self.count("potion")
        self.potions += 1
        own = self.own[self.owner]
        self.hp[self.owner] = min(self.hp[self.owner] + own.potion_heal, own.start_hp)
        self.ask(self.owner, "main")

    def on_stance_cost(self, card: str) -> None:  # D9
        self.spend(card)
        self.take_stance()

    def take_stance(self) -> None:
        self.in_stance[self.owner] = True
        self.end_turn()

    def on_mulligan(self, move: str) -> None:  # D10
        if move == PASS:
            self.draw(self.owner, self.mulliganed)
            self.end_turn()
        else:
            self.bury(move)
            self.mulliganed += 1
            self.ask(self.owner, "mulligan")

    def end_turn(self) -> None:
        following = self.opponents()[0]
        self.in_stance[following] = False  # D9
        if self.turn == self.max_turns:  # D5
            return self.finish([0 for _ in self.hp])
        self.turn += 1
        self.owner = following
        self.begin_turn()

    def opponents(self) -> list[int]:
        """The owner's opponents who are still standing, in the order of their turns."""
        seats = [(self.owner + step) % self.seats for step in range(1, self.seats)]
        return [seat for seat in seats if self.hp[seat]]

    def knock_out(self, loser: int) -> None:  # D2
        if sum(hp > 0 for hp in self.hp) == 1:
            return self.finish([1 if hp else -1 for hp in self.hp])
        for card in sorted(self.hands[loser]):
            self.hands[loser].remove(card)
            self.reveal(loser, card)
        self.end_turn()

    # Attack and defence

    def begin_attack(self, attacker: int, defender: int) -> None:
        self.attacker, self.defender = attacker, defender
        self.strike = ""  # the last one turned face up
        self.hits = self.combos = self.breaks = 0
        self.links: set[str | None] = set()
        self.pending: str | None = None  # "heavy" or "combo", while it may be broken

    def choose_target(self) -> None:
        opponents = self.opponents()
        if len(opponents) > 1:
            return self.ask(self.owner, "target")
        self.defender = opponents[0]
        self.ask(self.defender, "defend")

    def on_target(self, target: str) -> None:
        self.defender = (self.owner + TARGETS.index(target) + 1) % self.seats
        self.ask(self.defender, "defend")

    def on_defend(self, guard: str) -> None:  # D11
        opener = self.strike = self.turn_over(guard)
        in_stance = self.in_stance[self.defender]
        self.in_stance[self.defender] = False  # D9
        if guard == PASS:
            return self.land(opener)
        if guard in FINISHERS:  # D29
            return self.block()
        higher, equal = RANK[guard] > RANK[opener], RANK[guard] == RANK[opener]
        if higher and (in_stance or SUIT[guard] == SUIT[opener]):  # D13
            self.block()
        elif equal and in_stance:  # D14
            self.offer_counter()
        elif equal:
            self.ask(self.defender, "clash")
        else:  # D12
            self.land(opener)

    def block(self) -> None:
        self.count("block")
        self.end_turn()

    def on_clash(self, move: str) -> None:  # D14
        if move == PASS:
            return self.block()
        self.lay(move)
        self.ask(self.attacker, "clash_reply")

    def on_clash_reply(self, reply: str) -> None:  # D15
        challenge = self.turn_over(reply)
        if reply == PASS or RANK[challenge] > RANK[reply]:
            self.count("clash won")
            self.offer_counter()
        else:
            self.count("clash lost")
            self.land(self.strike)

    def offer_counter(self) -> None:  # D16
        self.begin_attack(self.defender, self.attacker)
        self.ask(self.attacker, "counter")

    def on_counter(self, move: str) -> None:
        if move == PASS:
            return self.end_turn()
        self.count("counterattack")
        self.lay(move)
        self.ask(self.defender, "defend")

    # Chains

    def land(self, strike: str) -> None:  # D17
        self.strike = strike
        self.ask(self.attacker, "heavy")

    def on_heavy(self, move: str) -> None:
        if move == PASS:
            return self.hit(bonus=0)
        self.spend(move)
        self.offer_break("heavy")

    def hit(self, bonus: int) -> None:
        self.hits += 1
        own = self.own[self.attacker]
        damage = own.rage_damage if self.in_rage(self.attacker) else own.strike_damage
        self.hurt(damage + bonus)
        if self.hp[self.defender] == 0:
            return self.knock_out(self.defender)
        self.ask(self.attacker, "chain")

    def in_rage(self, seat: int) -> bool:  # D4
        return 0 < self.hp[seat] <= self.own[seat].rage_threshold

    def hurt(self, damage: int) -> None:  # D18
        self.hp[self.defender] = max(self.hp[self.defender] - damage, 0)
        self.draw(self.defender, min(damage, self.hand_limit - len(self.hands[self.defender])))

    def links_from_here(self) -> set[str]:  # D19, D20
        if self.combos:
            kinds: set[str | None] = {"same"}
        elif self.links and not self.mixed_chains:
            kinds = self.links
        elif steps := self.links & {"up", "down"}:
            kinds = {"same", *steps}
        else:
            kinds = {"same", "up", "down"}
        strikes = {strike for strike in STRIKES if link(self.strike, strike) in kinds}
        return strikes if "down" in self.links else strikes | COMBOS

    def on_chain(self, move: str) -> None:  # D19
        if move == PASS:
            return self.end_turn()
        self.spend(move)
        if move in COMBOS:
            return self.offer_break("combo")
        self.count("link")
        self.links.add(link(self.strike, move))
        self.land(move)

    def on_after_combo(self, move: str) -> None:  # D21
        if move == PASS:
            return self.end_turn()
        self.spend(move)
        if move in STRIKES:
            return self.land(move)
        self.count("finisher")
        own = self.own[self.attacker]
        self.hurt(own.finisher_damage + self.hits * own.finisher_per_hit)  # D22, D27
        if self.hp[self.defender] == 0:
            return self.knock_out(self.defender)
        self.end_turn()

    def offer_break(self, pending: str) -> None:  # D23
        self.pending = pending
        self.ask(self.defender, "break")

    def on_break(self, move: str) -> None:
        if move != PASS:
            self.spend(move)
            self.breaks += 1
            return self.ask(self.attacker if self.breaks % 2 else self.defender, "break")
        pending, broken = self.pending, self.breaks % 2 == 1
        self.pending, self.breaks = None, 0
        if pending == "heavy":
            self.hit(bonus=0 if broken else self.own[self.attacker].heavy_bonus)
        elif broken:
            self.end_turn()
        else:
            self.combos += 1
            self.ask(self.attacker, "after_combo")

    # Cards

    def playable(self, hand: list[str], cards: set[str]) -> list[str]:
        """Those of `cards` that a hand can play. With a joker, that is all of them."""
        wild = any(joker in hand for joker in JOKERS)
        return [card for card in (self.suited if wild else hand) if card in cards]

    def card_for(self, move: str) -> str:
        """What the mover gives up to play `move`: that card, or else a joker."""
        return next(card for card in (move, *JOKERS) if card in self.hands[self.mover])

    def spend(self, move: str) -> None:
        """Play a card face up."""
        card = self.card_for(move)
        self.hands[self.mover].remove(card)
        self.reveal(self.mover, card)

    def lay(self, strike: str) -> None:
        """Play a strike face down."""
        card = self.card_for(strike)
        self.hands[self.mover].remove(card)
        self.face_down = FaceDown(self.mover, card, strike)

    def turn_over(self, answer: str) -> str:
        """Spend the answer to the face-down strike, and reveal and return that strike."""
        assert self.face_down
        seat, card, strike = self.face_down
        self.face_down = None
        self.reveal(seat, card)
        if answer != PASS:
            self.spend(answer)
        return strike

    def reveal(self, seat: int, card: str) -> None:  # D3
        self.discards.append(card)
        if card in self.shown[seat]:
            self.shown[seat].remove(card)
            self.kept[seat] = max(self.kept[seat] - 1, 0)

    def bury(self, card: str) -> None:
        """Discard face down. To the others, it may have been a card that was shown."""
        self.hands[self.mover].remove(card)
        self.buried[self.mover].append(card)
        self.kept[self.mover] = max(self.kept[self.mover] - 1, 0)

    def draw(self, seat: int, count: int) -> None:  # D3
        for _ in range(count):
            if not self.pile:
                self.reshuffle()
            if self.pile:
                self.hands[seat] += self.take(self.pile, 1)

    def reshuffle(self) -> None:  # D3
        self.pile = sorted(card for cards in (self.discards, *self.buried) for card in cards)
        self.discards = []
        for seat in range(self.seats):
            self.buried[seat], self.shown[seat], self.kept[seat] = [], [], 0

    def take(self, cards: list[str], count: int) -> list[str]:
        """Remove `count` of `cards` at random, and return them."""
        return [cards.pop(cards.index(self.chance(cards))) for _ in range(count)]

    # What a seat knows

    def view(self, seat: int) -> dict:  # D24
        """Lists with a value for each seat start with this one, and go in the order of turns."""
        table = [(seat + step) % self.seats for step in range(self.seats)]
        laid = self.face_down
        return {
            "decision": self.decision if seat == self.mover else None,  # D25
            "hand": sorted(self.hands[seat]),
            "hp": [self.hp[each] for each in table],
            "rage": [self.in_rage(each) for each in table],
            "stance": [self.in_stance[each] for each in table],
            "hand_sizes": [len(self.hands[each]) for each in table],
            "turn": self.turn,
            "owner": [each == self.owner for each in table],
            "potions": self.potions,
            "mulliganed": self.mulliganed,
            "attacker": [each == self.attacker for each in table],
            "defender": [each == self.defender for each in table],
            "face_down": [laid is not None and each == laid.seat for each in table],
            "my_face_down": laid.strike if laid and laid.seat == seat else None,
            "strike": self.strike or None,
            "hits": self.hits,
            "combos": self.combos,
            "same_up_down": [kind in self.links for kind in ("same", "up", "down")],
            "heavy_pending": self.pending == "heavy",
            "combo_pending": self.pending == "combo",
            "breaks": self.breaks,
            "pile": len(self.pile),
            "discards": sorted(self.discards),
            "my_buried": sorted(self.buried[seat]),
            "buried_sizes": [len(self.buried[each]) for each in table],
            **{f"shown+{step}": list(self.shown[each]) for step, each in enumerate(table)},
            "kept": [self.kept[each] for each in table],
        }

    def resample(self, seat: int) -> None:
        """Deal again the cards that the mover, `seat`, cannot see, to fit its view.

        A game has too many draws to find another by replaying it. The price is that this counts
        no cards across a reshuffle.
        """
        places = self.hands[seat], self.buried[seat], self.discards, *self.shown
        seen = {card for cards in places for card in cards}
        unseen = [card for card in self.cards if card not in seen]
        if laid := self.face_down:
            if laid.seat != seat:
                card = self.chance([each for each in unseen if each in STRIKES or each in JOKERS])
                strike = self.chance(self.playable([card], STRIKES))
                laid = self.face_down = FaceDown(laid.seat, card, strike)
            unseen.remove(laid.card)
        for other in range(self.seats):
            if other != seat:
                shown, kept = list(self.shown[other]), self.kept[other]
                drawn = self.take(unseen, len(self.hands[other]) - kept)
                self.hands[other] = self.take(shown, kept) + drawn
                self.buried[other] = shown + self.take(unseen, len(self.buried[other]) - len(shown))
        self.pile = unseen
