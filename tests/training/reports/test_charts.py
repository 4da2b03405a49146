import warnings
from xml.etree import ElementTree

from duwang_training import Estimate
from duwang_training.reports import charts


def test_a_users_names_are_drawn_as_they_are_with_no_warning():
    names = "我的武将.toml", "hp.曹操 = $x^$", "刘备"
    points = {names[0]: Estimate(0.5, 0.4, 0.6)}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        chart = charts.lines({names[1]: points, "other": points}, names[2], "Win rate")
    assert set(names) <= set(ElementTree.fromstring(chart.svg).itertext())
