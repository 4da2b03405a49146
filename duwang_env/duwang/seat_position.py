"""A position as one player at a real table knows it, made into that player's observation.

The observation is written from those facts alone. No guess at an unseen card goes into it.
"""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import msgspec
import numpy as np

from duwang_env.core.errors import InputError, unknown, whole_number
from duwang_env.core.files import check_format, convert
from duwang_env.duwang.engine.cards import (
    BREAKS,
    COMBOS,
    FIRST_STRIKE,
    HEAVIES,
    STRIKES,
    bit,
    has,
    of_rank,
    rank,
)
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.engine.layout import NUMBERS, OBSERVATION_SIZE, SETS, SLICES
from duwang_env.duwang.engine.state import SAME_RANK, STEP_DOWN, STEP_UP, Decision
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import DECISIONS, card_ids, card_set
from duwang_env.duwang.positions import check_places
from duwang_env.duwang.rules import Rules, by_seat
from duwang_env.duwang.written_attack import WrittenAttack

FORMAT = "duwang-position/1"
_BEFORE_ATTACKING = DECISIONS[: Decision.DEFEND]
_CARD_FIELDS = ("hand", "attack", "discards", "face_down_discards", "mulliganed", "opponent_holds")
_MOST_POTIONS = 8  # there are 8 combos


class _WrittenSeatPosition(msgspec.Struct, forbid_unknown_fields=True):
    hand: Any
    opponent_cards: int
    format: str = FORMAT
    hp: int | None = None
    opponent_hp: int | None = None
    decision: str = "main"
    attack: Any = ()
    discards: Any = ()
    stance: bool = False
    potions: int = 0
    my_turn: bool | None = None
    turn: int | None = None
    character: str | None = None
    face_down_discards: Any = ()
    opponent_face_down_discards: int = 0
    mulliganed: Any = ()
    opponent_holds: Any = ()
    reshuffled: int = 0


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


def _seat_at(turn: int, my_turn: bool) -> int:
    """The first player owns the odd turns."""
    return (turn + my_turn) % 2


def _turn_of(written: _WrittenSeatPosition, rules: Rules, my_turn: bool) -> int:
    """The turn settles the seat, and so the character. By default it is the first that fits."""
    name, (first, second) = written.character, by_seat(rules)
    _require(
        name is None or bool(rules.characters),
        "neither seat has a character; choose two, as in --set characters=FIRST,SECOND",
    )
    if name is not None and name not in rules.characters:
        raise unknown("character", name, rules.characters)
    _require(
        first == second or name is not None or written.turn is not None,
        f"say which character you play, as character: {' or '.join(rules.characters)}",
    )
    for turn in (1, 2) if written.turn is None else (written.turn,):
        if name is None or name == rules.characters[_seat_at(turn, my_turn)]:
            return whole_number("turn", turn, 1, rules.max_turns)
    raise InputError(
        f"{name} moves {('first', 'second')[rules.characters.index(name)]}, "
        f"so turn {written.turn} is {'not ' if my_turn else ''}yours"
    )


class _SeatPosition:
    def __init__(self, written: _WrittenSeatPosition, rules: Rules) -> None:
        self._written, self._decision = written, written.decision
        if self._decision not in DECISIONS:
            raise unknown("decision", self._decision, DECISIONS)
        whole_number("opponent_cards", written.opponent_cards, 0, rules.hand_limit)
        whole_number("opponent_face_down_discards", written.opponent_face_down_discards, 0)
        whole_number("potions", written.potions, 0, min(rules.potions_per_turn, _MOST_POTIONS))
        cards = {name: card_ids(name, getattr(written, name)) for name in _CARD_FIELDS}
        # The attacker answers an odd number of breaks.
        breaks = len(list(takewhile(lambda card: has(BREAKS, card), reversed(cards["attack"]))))
        self._my_attack = self._decision not in ("defend", "clash") and (
            self._decision != "break" or breaks % 2 == 1
        )
        usual = self._my_attack and self._decision != "counter"
        self._my_turn = usual if written.my_turn is None else written.my_turn
        self._turn = _turn_of(written, rules, self._my_turn)
        self._seat = _seat_at(self._turn, self._my_turn)
        self._rules, self._theirs = rules.for_seat(self._seat), rules.for_seat(1 - self._seat)
        self._hp = [
            whole_number(name, own.start_hp if hp is None else hp, 1, own.start_hp)
            for name, hp, own in (
                ("hp", written.hp, self._rules),
                ("opponent_hp", written.opponent_hp, self._theirs),
            )
        ]
        attacker = self._rules if self._my_attack else self._theirs
        self._attack = WrittenAttack(cards["attack"], attacker)
        # A card of the attack is a discard at once (D3), so a reshuffle takes it back.
        taken_back = whole_number("reshuffled", written.reshuffled, 0, len(cards["attack"]))
        check_places({"attack": set(cards["attack"][:taken_back])}, rules)
        del cards["attack"][:taken_back]
        check_places(cards, rules)
        self._sets = {name: card_set(each) for name, each in cards.items()}
        self._opponent_laid = self._decision in ("defend", "clash_reply")
        self._check_counts()
        self._check_attack()
        self._check_turn()
        if self._decision in _BEFORE_ATTACKING:
            self._check_own_turn()

    def _unseen(self) -> int:
        """The cards whose place the player does not know."""
        return card_set(card_ids("deck", self._rules.deck)) & ~sum(self._sets.values())

    def _pile_size(self) -> int:
        written, known = self._written, self._sets["opponent_holds"].bit_count()
        theirs = written.opponent_cards + written.opponent_face_down_discards + self._opponent_laid
        return self._unseen().bit_count() + known - theirs

    def _check_counts(self) -> None:
        limit, held = self._rules.hand_limit, self._sets["hand"].bit_count()
        _require(held <= limit, f"hand has {held} cards, more than hand_limit ({limit})")
        _require(
            self._sets["opponent_holds"].bit_count() <= self._written.opponent_cards,
            "opponent_holds has more cards than opponent_cards",
        )
        _require(
            self._pile_size() >= 0,
            f"the hands and discards come to {-self._pile_size()} more than the deck holds",
        )
        _require(
            self._unseen() & STRIKES or not self._opponent_laid,
            "the opponent's face-down card must be a strike, but every strike is listed elsewhere",
        )

    def _check_attack(self) -> None:
        attack, decision = self._attack, self._decision
        sides = self._rules, self._theirs
        attacker, victim = sides if self._my_attack else reversed(sides)
        table = "that attack on the table" if attack.strikes else "no cards given in attack"
        _require(
            decision in attack.decisions(),
            f"with {table}, decision can be {', '.join(attack.decisions())}; not {decision}",
        )
        if decision in ("clash", "clash_reply"):
            _require(
                self._sets["discards"] & of_rank(rank(attack.strike.bit_length() - 1)),
                "a clash follows a defence of the same rank; list that card in discards",
            )
        least = attack.hits(decision) * min(attacker.strike_damage, attacker.rage_damage)
        _require(
            self._hp[self._my_attack] <= victim.start_hp - least,
            f"the attack has already dealt at least {least}, so "
            f"{'opponent_hp' if self._my_attack else 'hp'} cannot be {self._hp[self._my_attack]}; "
            "give it as it is now",
        )

    def _check_turn(self) -> None:
        written, decision = self._written, self._decision
        own_turn = decision in _BEFORE_ATTACKING
        _require(self._my_turn or not own_turn, f"{decision} is decided only in your own turn")
        _require(
            not written.stance or own_turn or (decision == "defend" and not self._my_turn),
            "stance must be false: the stance is over once the turn's first strike is turned up",
        )
        if written.potions:
            _require(
                decision not in ("trim", "stance_cost", "mulligan"),
                f"there is no {decision} after a potion",
            )
            _require(
                own_turn or self._rules.attack_after_potion,
                "these rules allow no attack after a potion",
            )
        _require(
            decision == "mulligan" or not self._sets["mulliganed"],
            "mulliganed is only for the decision mulligan; use face_down_discards",
        )

    def _check_own_turn(self) -> None:
        rules, decision, hand = self._rules, self._decision, self._sets["hand"]
        spent = 2 * self._written.potions + (decision == "potion")
        began_with = hand.bit_count() + spent + self._sets["mulliganed"].bit_count()
        if decision == "trim":
            return _require(
                began_with > rules.trim_to,
                f"only a hand of more than trim_to ({rules.trim_to}) cards is trimmed",
            )
        counted = f"hand and the cards spent in this turn come to {began_with}"
        _require(
            began_with >= rules.refill_to,
            f"{counted}, but a turn begins by drawing up to {rules.refill_to}",
        )
        _require(
            began_with <= rules.trim_to,
            f"{counted}, but a turn begins by discarding down to {rules.trim_to}: decision trim",
        )
        if decision == "potion":
            _require(hand & HEAVIES, "a potion needs a heavy (J or Q) in hand")
            _require(self._hp[0] < rules.start_hp, "a player on full HP cannot drink a potion")
            _require(self._written.potions < rules.potions_per_turn, "no more potions are allowed")
        elif decision == "stance_cost":
            _require(rules.stance_costs_card, "under these rules the stance costs no card")
            _require(hand & (COMBOS | HEAVIES), "the stance needs an A, 2, J or Q in hand")
        elif decision == "mulligan" and rules.mulligan_needs_no_strike:
            shown = hand | self._sets["mulliganed"]
            _require(not shown & STRIKES, "a mulligan needs a hand with no strike")

    def fields(self) -> dict[str, int]:
        """The observation's fields, as engine/layout.py names them. The others are 0."""
        written, sets, attack, decision = self._written, self._sets, self._attack, self._decision
        held, mulliganed = sets["hand"].bit_count(), sets["mulliganed"].bit_count()
        breaking = decision == "break"
        shown = decision == "mulligan" and self._rules.mulligan_needs_no_strike
        return {
            "hand": sets["hand"],
            "discards": sets["discards"] | sets["attack"],
            "my_buried": sets["face_down_discards"] | sets["mulliganed"],
            "opp_traced": sets["opponent_holds"],
            "opp_traced_held": sets["opponent_holds"].bit_count(),
            "my_traced": (sets["hand"] | sets["mulliganed"]) * shown,
            "my_traced_held": held * shown,
            "my_traced_buried": mulliganed * shown,
            "strike": attack.strike >> FIRST_STRIKE,
            "decision": bit(DECISIONS.index(decision)),
            "my_hp": self._hp[0],
            "opp_hp": self._hp[1],
            "my_rage": in_rage(self._rules, self._hp[0]),
            "opp_rage": in_rage(self._theirs, self._hp[1]),
            "my_stance": written.stance and not self._my_turn,
            "opp_stance": written.stance and self._my_turn,
            "my_hand_size": held,
            "opp_hand_size": written.opponent_cards,
            "pile_size": self._pile_size(),
            "opp_buried_size": written.opponent_face_down_discards,
            "opp_face_down": self._opponent_laid,
            "seat": self._seat,
            "turns_played": self._turn - 1,
            "my_turn": self._my_turn,
            "my_attack": self._my_attack,
            "drank": written.potions,
            "mulliganed": mulliganed,
            "hits": attack.hits(decision),
            "combos": attack.combos + (decision == "after_combo"),
            "linked_same": bool(attack.links & SAME_RANK),
            "linked_up": bool(attack.links & STEP_UP),
            "linked_down": bool(attack.links & STEP_DOWN),
            "heavy_pending": breaking and attack.last == "heavy",
            "combo_pending": breaking and attack.last == "combo",
            "breaks": attack.breaks * breaking,
        }


def observe_position(data: Mapping[str, Any], rules: Rules) -> dict[str, np.ndarray]:
    """The `observation` and `action_mask` of the player who wrote down this position."""
    written = convert(data, _WrittenSeatPosition, "position")
    check_format(written.format, FORMAT)
    fields = _SeatPosition(written, rules).fields()
    observation = np.zeros(OBSERVATION_SIZE, np.float32)
    for field in SETS:
        observation[SLICES[field.name]] = fields.get(field.name, 0) >> np.arange(field.width) & 1
    for field in NUMBERS:
        observation[SLICES[field.name]] = np.float32(fields.get(field.name, 0)) / field.divisor
    # The engine checks that some game gives exactly this observation, and lists the legal moves.
    return Game.from_observation(observation, rules, seed=0).observe(fields["seat"])
