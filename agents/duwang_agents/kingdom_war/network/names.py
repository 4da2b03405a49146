"""The columns by which the network knows a card, a skill or a word. Their order is in its weights.

Each name of the shipped rosters has a column. Any other is hashed to a spare one, whose weights
stay 0 until the network is trained on it, so that until then it goes by its properties alone.
"""

import zlib

from duwang_env.kingdom_war.definitions import SLOTS

_WORDS = """pass yes main deputy both hand top use recast gift obey refuse vanguard yin_yang
pair_draw pair_peach discard_two take_damage spades hearts diamonds clubs equip_it discard_it
draw_many discard_many"""
_CARDS = """slash dodge peach wine dismantle snatch duel borrowed_blade windfall barbarians volley
peach_garden harvest fire_attack iron_chain scout rest distant_friend nullify indulgence shortage
lightning"""
_VARIANTS = "fire_slash thunder_slash faction_nullify"
_LASTING = """indulgence shortage lightning crossbow twin_swords ice_sword blue_steel six_swords
spear axe trident fan kirin_bow eight_trigrams shield vine silver_lion jade_seal"""
_SKILLS = """cao_cao sima_yi xiahou_dun zhang_liao xu_chu
guo_jia zhen_ji cao_ren cao_chun xun_you liu_bei guan_yu zhang_fei zhuge_liang zhao_yun ma_chao
huang_yueying fa_zheng jiang_wei pang_tong sun_quan gan_ning lu_meng huang_gai zhou_yu da_qiao
lu_xun lu_su xu_sheng sun_ce hua_tuo lu_bu diao_chan yuan_shao dong_zhuo jia_xu zuo_ci ma_teng
zhang_jiao zhang_ren meng_da xiahou_ba tang_zi liu_qi shi_xie su_fei zhong_hui recruit sima_zhao
jianxiong fankui guicai ganglie tuxi luoyi tiandu yiji qingguo luoshen jushou rende wusheng paoxiao
guanxing kongcheng longdan mashu tieqi jizhi qicai lianhuan niepan zhiheng qixi keji kurou yingzi
fanjian guose liuli qianxun duoshi haoshi dimeng qingnang jijiu wushuang lijian biyue luanji wansha
luanwu weimu xiongyi leiji guidao beige duanchang xingshang fangzhu qiangxi duanbing fenxun liegong
shuangren mingshi lirang shushen shenzhi huoshui qingcheng xiangle fangquan huoshou zaiqi kuangfu
mengjin yinghun jieyin xiaoji tianyi sijian suishi kuanggu bazhen huoji kanpo shensu tianxiang
hongyan duanliang quhu jieming shuangxiong xiaoguo qiaobian zhijian guzheng buqu juxiang lieren"""
_MOMENTS = """start draw play_starts play end before_phase phase_ends turn_ends used targeting named
resolved slash aim targeted need_dodge dodged dealing before_dealing before_hurt hit dealt hurt
healed before_dying dying rescue dies death judging judged lost_equipment emptied discarded
slash_limit slash_damage damage_taken immune answers survives distance_to distance_from
others_range reach hand_limit suit only_big forbids forbids_reveal"""
_SPARE = 128

_NAMES = dict.fromkeys([*f"{_WORDS} {_CARDS} {_VARIANTS} {_LASTING} {_SKILLS}".split(), *SLOTS])
_COLUMNS = {name: column for column, name in enumerate(_NAMES)}
NAMES = len(_COLUMNS) + _SPARE

# The groups by which cards are counted in a hand, and on the table.
HELD = (*_CARDS.split(), *SLOTS, "harmful", "helpful", "inert")
WORN = (*_LASTING.split(), *SLOTS, "delayed")
PROPERTIES = (
    *("word", "kind", "skill", "general", "intent 1", "intent -1", "area", "picks", "recast"),
    *("fire", "thunder", "travels", "range", "passive", "watches", "once_a_game", "hp", "value"),
    *("careerist", "two kingdoms", "female", "basic", "trick", "delayed"),
    *(f"card {name}" for name in HELD),
    *(f"as {name}" for name in _CARDS.split()),
    *_MOMENTS.split(),
)


def column_of(name: str, own_code: bool = False) -> int:
    """A user's own code is new, even under a name that a roster has."""
    if name in _COLUMNS and not own_code:
        return _COLUMNS[name]
    return len(_COLUMNS) + zlib.crc32(name.encode()) % _SPARE
