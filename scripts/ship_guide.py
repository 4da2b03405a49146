"""Make the manual's strategy guide again, from the shipped `master`."""

import tempfile
from pathlib import Path

import duwang_training

ROOT = Path(__file__).parents[1]
COPIES = {
    "guide.toml": "examples/guide.toml",
    "guide.en.md": "docs/strategy.md",
    "guide.zh.md": "docs/zh/strategy.md",
}
OWN_PART = "\n## Explaining an agent\n"  # from here on, a page is not made from the guide

with tempfile.TemporaryDirectory() as folder:
    print(duwang_training.explain("master", folder, progress=True))
    for made, kept in COPIES.items():
        _, heading, rest = (ROOT / kept).read_text(encoding="utf-8").partition(OWN_PART)
        guide = Path(folder, made).read_text(encoding="utf-8")
        (ROOT / kept).write_text(guide + heading + rest, encoding="utf-8")
