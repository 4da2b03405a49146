"""Kingdom War's names and events in a person's language."""

from duwang_app.locales import book, card_text
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.factions import kind_of, sits_on
from duwang_env.kingdom_war.views import HIDDEN


class Teller:
    def __init__(self, content: Content, language: str, you: int | None = None) -> None:
        self.words, self._chinese, self._you = book(language, "kingdom_war"), language == "zh", you
        self._kinds, self._generals = content.kinds, {each.name: each for each in content.generals}
        self._cards = {card.name: card for card in content.cards}
        self._skills = {skill.name: skill for skill in content.skills}
        holders: list[General | CardKind] = [*content.generals, *content.kinds.values()]
        self._holder = {skill.name: each for each in holders[::-1] for skill in each.skills}

    def seat(self, index: int) -> str:
        return self.words["table"]["you" if index == self._you else "seat"].format(seat=index)

    def _titled(self, thing: General | CardKind) -> str:
        usual = self.words["name"].get(thing.name) or thing.name.replace("_", " ").title()
        return thing.chinese if self._chinese and thing.chinese else usual

    def card(self, card: Card) -> str:
        gift = self.words["table"]["gift_mark"] * card.gift
        return f"{card_text(card.suit + card.rank)} {self._titled(card.kind)}{gift}"

    def is_peach(self, name: str) -> bool:
        return name in self._cards and self._cards[name].kind.name == "peach"

    def skill(self, name: str) -> str:
        """A skill goes by the name of its general or card."""
        return self.words["name"].get(name) or self._titled(self._holder[name])

    def faction(self, faction: str) -> str:
        names = self.words["name"]
        kingdoms = "/".join(names[each] for each in sits_on(faction))
        founder = faction.partition(":")[2]
        return " ".join(filter(None, [kingdoms, names[kind_of(faction)], founder]))

    def name(self, name: str) -> str:
        """Of anything that can be a move, or that a view names."""
        if name in self._cards:
            return self.card(self._cards[name])
        if name.startswith("seat_") and name[5:].isdecimal():
            return self.seat(int(name[5:]))
        if name.removeprefix("skill_") in self._skills and name.startswith("skill_"):
            return self.skill(name.removeprefix("skill_"))
        if thing := self._generals.get(name) or self._kinds.get(name):
            return self._titled(thing)
        return self.words["name"].get(name, name)

    def _text(self, thing: Skill | CardKind) -> str:
        return thing.text or self.words["text"].get(thing.name, "")

    def explain(self, name: str) -> str:
        if name in self._cards or name in self._kinds:
            return self._text(self._cards[name].kind if name in self._cards else self._kinds[name])
        if general := self._generals.get(name):
            factions = "/".join(self.words["name"][each] for each in general.factions)
            skills = " ".join(map(self._text, general.skills))
            return self.words["table"]["general"].format(
                factions=factions, hp=general.hp, skills=skills
            )
        if skill := self._skills.get(name.removeprefix("skill_")):
            holder = self._holder[skill.name]
            return self._text(skill) or (self._text(holder) if isinstance(holder, CardKind) else "")
        return self.words["text"].get(name, "")

    def _subject(self, event: Event) -> str:
        name = event.name or ""
        if event.kind == "faction":
            return self.faction(name)
        if event.kind in ("skill", "command", "disable") or (
            event.kind == "name" and name in self._skills
        ):
            return self.skill(name)
        return self.words["order"][name] if event.kind == "order" else self.name(name)

    def event(self, event: Event) -> str:
        phrases, kind, comma = self.words["event"], event.kind, self.words["table"]["comma"]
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

    def story(self, events: list[Event]) -> list[str]:
        return [("\n" if each.kind == "turn" else "  ") + self.event(each) for each in events]
