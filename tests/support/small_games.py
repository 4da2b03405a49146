"""Games that are solved in a moment."""

from duwang_env.duwang_v0 import Rules
from helpers import ROOT

TINY = Rules(
    deck="S3 S4 H3 SJ",
    start_hp=3,
    max_turns=3,
    first_hand=1,
    second_hand=2,
    refill_to=2,
    trim_to=2,
    hand_limit=2,
    rage_threshold=1,
)
TINY_FLAGS = [part for each in TINY.changes().items() for part in ("--set", "{}={}".format(*each))]
MINIATURE = ROOT / "examples" / "miniature.toml"
KUHN, LEDUC = "openspiel:kuhn_poker", "openspiel:leduc_poker"
