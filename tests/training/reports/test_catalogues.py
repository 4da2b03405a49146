"""Every catalogue of texts says the same things in each language."""

import string

import pytest

from duwang_env.core.texts import catalogue
from helpers import ROOT

PACKAGES = ("duwang_env", "agents", "training", "duwang_app")
FOLDERS = sorted(file.parent for each in PACKAGES for file in (ROOT / each).rglob("en.toml"))


def fields(text):
    """A name may need a capital in one language only."""
    parts = string.Formatter().parse(text)
    return {(name, form.replace("Name", "name")) for _, name, form, _ in parts if name}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda each: str(each.relative_to(ROOT)))
def test_the_two_languages_have_the_same_keys_and_fields(folder):
    # Chinese needs no plural, so it may give one text where English has `one` and `other`.
    english, chinese = (
        {
            key.removesuffix(".other"): fields(text)
            for key, text in catalogue(folder, language).items()
            if not key.endswith(".one")
        }
        for language in ("en", "zh")
    )
    assert english == chinese


def test_the_reports_catalogues_are_among_them():
    assert {"reports", "guides", "lab"} <= {each.parent.name for each in FOLDERS}
