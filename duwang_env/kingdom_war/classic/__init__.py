"""The skills of the official standard edition. docs/kingdom-war-cards.md has the rulings."""

from duwang_env.kingdom_war.classic import qun, shu, wei, wu
from duwang_env.kingdom_war_v0 import Skill

# A name that begins with _ is a further effect of another skill.
SKILLS = [
    each
    for kingdom in (wei, shu, wu, qun)
    for name, each in vars(kingdom).items()
    if isinstance(each, Skill) and not name.startswith("_")
]
