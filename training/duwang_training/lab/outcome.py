"""What the results of the lab's commands have in common."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from duwang_agents.loading import file_of
from duwang_env.core.files import PathLike, write_atomically
from duwang_training.lab.plan import Plan
from duwang_training.lab.retraining import Network, network_of
from duwang_training.reports.results import Result


@dataclass(frozen=True)
class Start:
    agent: str
    sha256: str  # of its file


def starting_point(name: PathLike) -> tuple[Network, Start]:
    network, file = network_of(name), file_of(name)
    return network, Start(str(name), hashlib.sha256(file.read_bytes()).hexdigest())


@dataclass(frozen=True, kw_only=True)
class LabResult(Result):
    plan: Plan
    start: Start
    report: Path

    def _save_json(self) -> None:
        write_atomically(self.report.with_suffix(".json"), self.to_json())

    def _files(self) -> str:
        return f"Report: {self.report} (and .json, .csv)"
