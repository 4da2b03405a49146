"""The notebooks. To store their outputs afresh: jupyter execute --inplace notebooks/*.ipynb"""

import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SMALL = "STEPS, GAMES, SEEDS = 1, 16, 2"


def plots(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return sum(any(kind.startswith("image/") for kind in each.get("data", ())) for each in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_plots(path):
    assert plots(nbformat.read(path, 4)) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_small_budget(path, tmp_path):
    notebook = nbformat.read(path, 4)
    (budget,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    budget.source, stored = SMALL, plots(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert plots(notebook) == stored
