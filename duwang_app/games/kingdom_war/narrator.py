"""Kingdom War's names and events in a person's language."""

from duwang_app.locales import card_text, load_messages
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.factions import kind_of, sits_on
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.views import HIDDEN


class Narrator:
    """`you` is the reader's own seat, if they have one."""

    def __init__(self, content: Content, language: str, you: int | None = None) -> None:
        self.messages = load_messages("kingdom_war", language)
        self._chinese, self._you = language == "zh", you
        self._kinds, self._generals = content.kinds, {each.name: each for each in content.generals}
        self._cards = {card.name: card for card in content.cards}
        self._skills = {skill.name: skill for skill in content.skills}
        owners: list[General | CardKind] = [*content.generals, *content.kinds.values()]
        self._owner_of_skill = {skill.name: each for each in owners[::-1] for skill in each.skills}

    def seat(self, index: int) -> str:
        return self.messages["table"]["you" if index == self._you else "seat"].format(seat=index)

    def _display_name(self, thing: General | CardKind) -> str:
        usual = self.messages["name"].get(thing.name) or thing.name.replace("_", " ").title()
        return thing.chinese if self._chinese and thing.chinese else usual

    def card(self, card: Card) -> str:
        gift = self.messages["table"]["gift_mark"] * card.gift
        return f"{card_text(card.suit + card.rank)} {self._display_name(card.kind)}{gift}"

    def is_peach(self, name: str) -> bool:
        return name in self._cards and self._cards[name].kind.name == "peach"

    def skill(self, name: str) -> str:
        """A skill goes by the name of its general or card."""
        return self.messages["name"].get(name) or self._display_name(self._owner_of_skill[name])

    def faction(self, faction: str) -> str:
        names = self.messages["name"]
        kingdoms = "/".join(names[each] for each in sits_on(faction))
        founder = faction.partition(":")[2]
        return " ".join(filter(None, [kingdoms, names[kind_of(faction)], founder]))

    def name(self, name: str) -> str:
        """The display name of a move, or of anything that a view names."""
        if name in self._cards:
            return self.card(self._cards[name])
        if name.startswith("seat_") and name[5:].isdecimal():
            return self.seat(int(name[5:]))
        if name.removeprefix("skill_") in self._skills and name.startswith("skill_"):
            return self.skill(name.removeprefix("skill_"))
        if thing := self._generals.get(name) or self._kinds.get(name):
            return self._display_name(thing)
        return self.messages["name"].get(name, name)

    def _text(self, thing: Skill | CardKind) -> str:
        return thing.text or self.messages["text"].get(thing.name, "")

    def explain(self, name: str) -> str:
        """The rules text of a card, general, skill or move; empty if it has none."""
        if name in self._cards or name in self._kinds:
            return self._text(self._cards[name].kind if name in self._cards else self._kinds[name])
        if general := self._generals.get(name):
            factions = "/".join(self.messages["name"][each] for each in general.factions)
            skills = " ".join(map(self._text, general.skills))
            return self.messages["table"]["general"].format(
                factions=factions, hp=general.hp, skills=skills
            )
        if skill := self._skills.get(name.removeprefix("skill_")):
            owner = self._owner_of_skill[skill.name]
            return self._text(skill) or (self._text(owner) if isinstance(owner, CardKind) else "")
        return self.messages["text"].get(name, "")

    def _subject(self, event: Event) -> str:
        name = event.name or ""
        if event.kind == "faction":
            return self.faction(name)
        if event.kind in ("skill", "command", "disable") or (
            event.kind == "name" and name in self._skills
        ):
            return self.skill(name)
        return self.messages["order"][name] if event.kind == "order" else self.name(name)

    def event(self, event: Event) -> str:
        phrases, kind, comma = self.messages["event"], event.kind, self.messages["table"]["comma"]
        name, cards = self._subject(event), comma.join(map(self.name, event.cards))
        if kind in ("use", "play"):
            plain = len(event.cards) == 1 and self._cards[event.cards[0]].kind.name == event.name
            name = cards if plain else f"{name} ({cards or phrases['virtual']})"
        if HIDDEN in event.cards:
            cards = phrases["hidden_cards"].format(amount=len(event.cards))
        alone = not event.targets or (kind == "use" and event.targets == (event.seat,))
        phrase = phrases.get(f"{kind}_alone" if alone else kind) or phrases[kind]
        return phrase.format(
            who="" if event.seat is None else self.seat(event.seat),
            whom=comma.join(map(self.seat, event.targets)),
            name=name,
            cards=cards,
            amount=event.amount,
        )

    def lines(self, events: list[Event]) -> list[str]:
        return [("\n" if each.kind == "turn" else "  ") + self.event(each) for each in events]

    def ending(self, game: Game) -> str:
        phrases, outcome = self.messages["ending"], game.outcome
        if not (outcome and outcome.faction):
            return phrases[outcome.reason if outcome else "unfinished"]
        winners = (self.seat(seat) for seat, reward in enumerate(outcome.rewards) if reward > 0)
        listed = self.messages["table"]["comma"].join(winners)
        return phrases["victory"].format(faction=self.faction(outcome.faction), seats=listed)
