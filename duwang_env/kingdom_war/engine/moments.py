"""The event system: offering a seat the skills that fit a moment."""

from types import GeneratorType

from duwang_env.kingdom_war.definitions import Effect, Flow, Moment
from duwang_env.kingdom_war.engine.asking import agrees
from duwang_env.kingdom_war.engine.generals import reveal
from duwang_env.kingdom_war.engine.table import Ability, Seat


def run(effect: Effect) -> Flow[None]:
    if isinstance(effect, GeneratorType):  # a plain function may return anything
        yield from effect


def usable(seat: Seat, ability: Ability, event: Moment) -> bool:
    """Its conditions are tested before any reveal (K3)."""
    skill, post, _ = ability
    hidden_passive = skill.passive and post is not None and not post.revealed
    if hidden_passive or not seat.present or skill in seat.spent or skill in seat.disabled:
        return False
    return bool(skill.when(seat, event))


def announce(seat: Seat, ability: Ability) -> None:
    if ability.post:
        reveal(seat, ability.post)
    if ability.skill.once_a_game:
        seat.spent.append(ability.skill)
    seat.table.note("skill", seat, name=ability.skill.name)


def perform(seat: Seat, ability: Ability, event: Moment) -> Flow[None]:
    announce(seat, ability)
    assert ability.skill.effect is not None
    yield from run(ability.skill.effect(seat, event))


def trigger(seat: Seat, moment: str, event: Moment, *, armour: bool = True) -> Flow[None]:
    """K50. A skill gained meanwhile is not offered, and neither is one lost."""
    for ability in seat.abilities.get(moment, ()):
        held = ability in seat.abilities.get(moment, ()) and (armour or not ability.armour)
        if not (held and usable(seat, ability, event)):
            continue
        skill = ability.skill
        if skill.passive or (yield from agrees(seat, "skill", skill, event.source, event.target)):
            yield from perform(seat, ability, event)
