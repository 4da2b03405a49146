"""A scenario for each piece of equipment (K8, K10, K21)."""

import pytest

from scenes import Scene

FOUR = "wei shu wu qun"
RANGES = {
    1: "crossbow",
    2: "twin_swords ice_sword blue_steel six_swords",
    3: "spear axe trident",
    4: "fan",
    5: "kirin_bow",
}


def armed(weapon, *hands, seats=FOUR):
    return Scene(seats).wearing(0, weapon).hands(*hands)


@pytest.mark.parametrize("reach", RANGES)
def test_a_weapon_sets_the_range(reach):
    assert {armed(weapon)[0].range() for weapon in RANGES[reach].split()} == {reach}


def test_new_equipment_discards_the_old_of_its_slot():
    scene = armed("axe shield", "fan").play("fan")
    assert (scene.worn(0), scene.game.view(0).discards) == (["fan", "shield"], ("D5_axe",))


def test_crossbow():
    assert armed("crossbow", "slash slash slash").play("slash 1 " * 3).hps[1] == 1


def test_twin_swords():
    def sizes(moves):
        return armed("twin_swords", "slash", "peach", seats="wei da_qiao wu").play(moves).sizes

    assert sizes("slash 1 yes peach") == [0, 0, 0]
    assert sizes("slash 1 yes pass") == [1, 1, 0]
    assert armed("twin_swords", "slash").play("slash 1").asked == "done"


def test_ice_sword():
    scene = armed("ice_sword", "slash", "peach duel axe").play("slash 1 yes")
    assert (scene.hps[1], scene.sizes[1]) == (4, 1)


@pytest.mark.parametrize("armour", ["shield", "vine", "eight_trigrams", "silver_lion"])
def test_blue_steel(armour):
    scene = armed("blue_steel", "C9_wine S5_slash").wearing(1, armour)
    assert scene.play("wine slash 1").hps[1] == 2


def test_six_swords():
    scene = armed("six_swords", seats="wei shu wei qun")
    assert [seat.range() for seat in scene.table.seats] == [2, 1, 2, 1]


def test_spear():
    assert armed("spear", "dodge dodge").play("spear 2").hps[2] == 3
    assert armed("spear", "duel dodge peach", "slash").play("duel 1 slash spear").hps[1] == 3


def test_axe():
    scene = armed("axe shield", "slash peach", "dodge").play("slash 1 dodge yes")
    assert (scene.hps[1], scene.worn(0), scene.sizes[0]) == (3, ["axe"], 0)


def test_trident():
    scene = armed("trident", "slash dodge").play("slash 2 yes")
    assert scene.seats_offered == [1, 3]
    assert (scene.do("3").hps, scene.sizes[0]) == ([4, 4, 3, 3], 0)


def test_fan():
    assert armed("fan", "slash").wearing(1, "vine").play("slash 1 yes").hps[1] == 2


def test_kirin_bow():
    scene = armed("kirin_bow", "slash").wearing(1, "plus_mount minus_mount")
    assert scene.play("slash 1 yes plus_mount").worn(1) == ["minus_mount"]


@pytest.mark.parametrize("attack", ["slash 1", "volley"])
@pytest.mark.parametrize(("judged", "hp"), [("D7", 4), ("C9", 3)])
def test_eight_trigrams(attack, judged, hp):
    scene = Scene(FOUR).hands(attack.split()[0]).wearing(1, "eight_trigrams").top(judged)
    assert scene.play(f"{attack} yes").hps[1] == hp


@pytest.mark.parametrize(
    ("card", "hp"), [("S5_slash", 4), ("C7_thunder_slash", 4), ("H10_slash", 3)]
)
def test_shield(card, hp):
    assert Scene(FOUR).hands(card).wearing(1, "shield").play(f"{card} 1").hps[1] == hp


@pytest.mark.parametrize(
    ("moves", "hp"),
    [("slash 1", 4), ("volley", 4), ("barbarians", 4), ("duel 1", 3), ("H4_fire_slash 1", 2)],
)
def test_vine(moves, hp):
    assert Scene(FOUR).hands(moves.split()[0]).wearing(1, "vine").play(moves).hps[1] == hp


def test_silver_lion():
    scene = Scene(FOUR).hands("C9_wine slash dismantle").wearing(1, "silver_lion")
    assert scene.play("wine slash 1").hps[1] == 3
    assert scene.do("dismantle").hps[1] == 4


def test_mounts():  # K10
    scene = Scene("wei shu wu qun wei shu").wearing(0, "minus_mount").wearing(2, "plus_mount")
    assert [scene[0].distance(scene[seat]) for seat in range(1, 6)] == [1, 2, 2, 1, 1]
    assert scene[2].distance(scene[0]) == 2


def test_jade_seal():
    scene = Scene("wu shu shu qun").wearing(0, "jade_seal").hands("", "dodge").turn()
    assert (scene.table.big(), scene.sizes[0]) == ({"wu"}, 3)
    assert scene.game.view(0).seats[1].hand == ("H2_dodge",)


def test_jade_seal_does_nothing_without_a_faction():
    scene = Scene("?wu shu shu qun").wearing(0, "jade_seal").turn("pass")
    assert (scene.table.big(), scene.sizes[0], scene.noted("use")) == ({"shu"}, 2, [])
