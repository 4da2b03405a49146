"""A scenario for each general's skill (K50, K51)."""

from duwang_env.kingdom_war_v0 import Content
from scenes import Scene

HARMLESS = "S6_thunder_slash"  # as a command: no hand cards this turn, and a flip


def struck(seats, moves="", attacker="", top=""):
    """Seat 0 Slashes seat 1."""
    return Scene(seats).hands(f"slash {attacker}").top(top).play(f"slash 1 {moves}")


def test_every_general_has_a_scenario():
    generals = Content.standard().generals
    assert len(generals) == 48
    assert [each.name for each in generals if f"test_{each.name}" not in globals()] == []


def test_cao_cao():
    scene = Scene("cao_cao shu wu").hands("", "HJ_dodge").play("cao_cao 1 refuse")
    assert (scene.hand(0), scene.asked) == (["dodge"], "done")


def test_sima_yi():
    assert struck("shu sima_yi wu", "yes", attacker="HJ_dodge").hand(1) == ["dodge"]


def test_xiahou_dun():
    assert [struck("shu xiahou_dun wu", "yes", top=card).hps[0] for card in ("C9", "D9")] == [3, 4]


def test_zhang_liao():
    def scene(seats):
        return Scene(seats).hands("slash", "peach").play("slash 1")

    assert scene("zhang_liao shu wei wu").do("yes").hand(0) == ["peach"]
    assert scene("zhang_liao shu wu wei").asked == "done"


def test_xu_chu():
    scene = Scene("xu_chu shu wu").hands("HJ_dodge").play("xu_chu 2")
    assert (scene.hps, scene.sizes[0]) == ([4, 4, 3], 0)


def test_guo_jia():
    assert struck("shu guo_jia wu", "yes").sizes[1] == 2


def test_zhen_ji():
    scene = Scene("shu zhen_ji wu").hands("slash", "SA_duel H7_windfall").play("slash 1 zhen_ji")
    assert (scene.hps[1], scene.hand(1)) == (3, ["windfall"])


def test_cao_ren():
    scene = Scene("cao_ren shu wu").phase("end", "yes")
    assert (scene.sizes[0], scene[0].face_down) == (3, True)


def test_cao_chun():
    scene = Scene("cao_chun shu wei wu").wearing(0, "plus_mount")
    assert scene.phase("end").asked == "done"
    assert scene.wearing(2, "minus_mount").phase("end", "yes").sizes == [1, 0, 1, 0]


def test_xun_you():
    scene = Scene("xun_you shu wei wu").play("xun_you 2 yes")
    assert (scene.sizes, scene.asked) == ([0, 0, 2, 0], (2, "new_deputy"))
    scene[0].new_turn()
    assert scene.play().asked == "done"


def test_liu_bei():
    scene = Scene("liu_bei wei wu").hands("HJ_dodge HK_dodge").hp(2).play("liu_bei 2")
    assert (scene.hps[0], scene.sizes) == (3, [0, 0, 2])


def test_guan_yu():
    assert Scene("guan_yu wei wu").hands("HJ_dodge").play("guan_yu 1").hps[1] == 3
    assert Scene("guan_yu wei wu").hands("nullify").play().asked == "done"


def test_zhang_fei():
    assert struck("zhang_fei wei wu", "slash 1", attacker="slash").hps[1] == 2


def test_zhuge_liang():
    scene = Scene("zhuge_liang wei wu").hands("HJ_dodge").play("zhuge_liang 2")
    assert (scene[2].exiled, scene.sizes[0]) == (True, 0)


def test_zhao_yun():
    assert Scene("zhao_yun wei wu").hands("HJ_dodge").play("zhao_yun 1").hps[1] == 3
    assert Scene("wei zhao_yun wu").hands("slash", "slash").play("slash 1 zhao_yun").hps[1] == 4


def test_ma_chao():
    scene = Scene("ma_chao wei shu wu").wearing(0, "plus_mount").wearing(2, "plus_mount")
    assert scene.hands("slash", "dodge").play("slash 1 yes").hps[1] == 3


def test_huang_yueying():
    scene = Scene("huang_yueying wei wu").hands("nullify HJ_dodge").top("peach peach")
    assert scene.play("huang_yueying").hand(0) == ["dodge", "peach", "peach"]


def test_fa_zheng():
    assert struck("wei fa_zheng wu", "yes refuse").hps[0] == 3


def test_jiang_wei():
    assert Scene("shu+jiang_wei shu wei wu").phase("end", "yes").sizes == [1, 1, 0, 0]
    assert Scene("jiang_wei shu wei wu").phase("end").asked == "done"  # K19


def test_pang_tong():
    scene = Scene("pang_tong+guan_yu wei shu+zhao_yun wu").phase("end", "yes")
    assert [scene[seat].deputy.general.name for seat in (0, 2)] == ["zhao_yun", "guan_yu"]
    assert scene.sizes == [1, 0, 1, 0]


def test_sun_quan():
    scene = Scene("sun_quan wei wu shu").top(HARMLESS).play("sun_quan")
    assert (scene[2].face_down, scene.asked) == (True, "done")


def test_gan_ning():
    assert Scene("gan_ning wei shu").hands("nullify", "peach").play("gan_ning").sizes == [0, 0, 0]


def test_lu_meng():
    scene = Scene("lu_meng wei shu").phase("start", "yes")
    chosen = scene.game.legal[0]
    assert (scene.do(chosen)[0].deputy.general.name, scene.sizes[0]) == (chosen, 2)
    assert scene.game.view(1).seats[0].spent == ("lu_meng",)


def test_huang_gai():
    scene = Scene("huang_gai wei shu").play("huang_gai")
    assert (scene.hps[0], scene.sizes[0], scene.offers("huang_gai")) == (3, 3, False)


def test_zhou_yu():
    assert Scene("zhou_yu wei shu").phase("draw", "yes").sizes[0] == 3


def test_da_qiao():
    scene = Scene("da_qiao wei shu").hands("D7_dodge").play("da_qiao 2")
    assert scene.game.view(0).seats[2].judge_zone == (("indulgence", ("D7_dodge",)),)


def test_lu_xun():
    scene = struck("wei lu_xun shu", "yes")
    assert (scene.sizes[1], scene[1].exiled) == (1, True)


def test_lu_su():
    scene = struck("wei lu_su+gan_ning wu+zhou_yu shu", "yes")
    assert (scene[1].deputy.general.name, scene.sizes) == ("zhou_yu", [0, 1, 1, 0])


def test_xu_sheng():
    assert struck("wei xu_sheng wu shu", "yes").sizes[1] == 1
    assert struck("wei xu_sheng shu wu").asked == "done"


def test_sun_ce():
    assert struck("sun_ce wei shu", "yes").sizes[0] == 1
    assert struck("wu+sun_ce wei shu").asked == "done"  # K19


def test_hua_tuo():
    scene = Scene("wei shu hua_tuo").hands("slash", "", "HJ_dodge").hp(4, 1)
    assert scene.play("slash 1 hua_tuo").hps[1] == 1
    assert Scene("hua_tuo wei shu").hands("HJ_dodge").hp(1).play().asked == "done"


def test_lu_bu():
    assert struck("lu_bu wei wei ?shu").hps[1] == 2
    assert struck("lu_bu wei wei shu").hps[1] == 3


def test_diao_chan():
    assert Scene("diao_chan wei shu").phase("end", "yes").sizes[0] == 1


def test_yuan_shao():
    scene = Scene("yuan_shao wei shu").hands("HJ_dodge HK_dodge D7_dodge").play("yuan_shao HK")
    assert (scene.hps, scene.game.view(0).seats[0].hand) == ([4, 3, 3], ("D7_dodge",))


def test_dong_zhuo():
    scene = Scene("dong_zhuo wei shu").hp(1).phase("start", "yes")
    assert (scene.hps[0], scene.sizes[0], scene[0].deputy.general) == (3, 3, None)
    assert scene.phase("start").asked == "done"


def test_jia_xu():
    assert Scene("jia_xu wei shu").play("jia_xu 1 refuse").sizes[0] == 2


def test_zuo_ci():
    assert Scene("zuo_ci wei shu").phase("start", "yes 2")[2].exiled


def test_ma_teng():
    assert Scene("ma_teng wei shu wu").hands("slash").play("slash").seats_offered == [1, 2, 3]


def test_zhang_jiao():
    assert [struck("wei zhang_jiao wu", "yes", top=card).hps[0] for card in ("S9", "C9")] == [2, 4]


def test_zhang_ren():
    assert struck("zhang_ren wei shu", "yes").game.view(2).seats[1].generals[1] == "soldier"


def test_meng_da():
    scene = struck("wu meng_da qun", "yes yes")
    assert (scene.sizes[1], scene.asked) == (1, (1, "new_deputy"))


def test_xiahou_ba():
    scene = Scene("xiahou_ba wu shu wu").wearing(1, "plus_mount").phase("start", "yes 1")
    assert scene.hps == [4, 3, 4, 4]


def test_tang_zi():
    assert struck("tang_zi shu wei wu").hps[1] == 2
    assert struck("tang_zi shu wu wei").hps[1] == 3


def test_liu_qi():
    assert struck("wei liu_qi wu", "yes")[1].markers == ["yin_yang"]


def test_shi_xie():
    scene = Scene("shi_xie wei wu shu").hands("HJ_dodge HK_dodge").play("shi_xie 2")
    assert (scene[2].markers, scene.sizes[0]) == (["pair"], 0)


def test_su_fei():
    assert Scene("su_fei wei wu shu").phase("end", "yes 2").sizes == [0, 0, 1, 0]


def test_zhong_hui():
    assert Scene("zhong_hui wei shu").hands("dodge").hp(1).phase("end", "yes").sizes[0] == 4


def test_sima_zhao():
    assert Scene("sima_zhao wei wei ?shu").phase("draw", "yes").sizes[0] == 4
    assert Scene("sima_zhao wei wei shu").phase("draw").sizes[0] == 2


def test_skills_of_one_moment_go_main_then_deputy():  # K50
    scene = struck("shu guo_jia+xiahou_dun wu", "yes yes")
    assert [event.name for event in scene.noted("skill")] == ["guo_jia", "xiahou_dun"]


def test_a_skill_lost_or_gained_during_a_moment_does_not_trigger():  # K50
    scene = struck("shu lu_su+lu_xun wu+tang_zi wei", "yes")
    assert scene.asked == "done"
    scene = struck("shu lu_su+tang_zi wu+lu_xun wei", "yes")
    assert (scene[1].deputy.general.name, scene.asked) == ("lu_xun", "done")


def test_a_dead_seat_has_no_skills():  # K50
    assert Scene("shu guo_jia wu").hands("slash").hp(4, 1).play("slash 1").noted("skill") == []
