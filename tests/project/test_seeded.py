import json

import pytest

from seeded import RECORDED, RESULTS, leaves


@pytest.mark.parametrize("result", RESULTS)
def test_a_seed_gives_what_it_gave_when_released(result, tmp_path):
    recorded = json.loads(RECORDED.read_text())[result.__name__]
    found = dict(leaves(result(tmp_path)))
    # A network's sums round differently on each kind of processor.
    expected = {
        name: pytest.approx(value, rel=1e-6, abs=1e-5) if isinstance(value, float) else value
        for name, value in recorded.items()
    }
    assert {name: found[name] for name in recorded} == expected
