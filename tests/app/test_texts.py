import pytest

from duwang_env.core.texts import LANGUAGES, catalogue
from helpers import ROOT
from presenting import placeholders

FOLDERS = [*sorted((ROOT / "duwang_app").rglob("locales")), ROOT / "duwang_env/duwang/locales"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.parent.name)
def test_both_languages_say_the_same_things(folder):
    english, chinese = (placeholders(catalogue(folder, language)) for language in LANGUAGES)
    assert english and english == chinese
