"""What the results of the lab's commands have in common."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from duwang_env.files import PathLike, write_atomically
from duwang_training.jobs.job import packed
from duwang_training.lab.plan import Plan
from duwang_training.lab.retraining import Network, network_of
from duwang_training.results import Result


@dataclass(frozen=True)
class Start:
    agent: str
    weights: str  # the first digits of their SHA-256


def starting_point(name: PathLike) -> tuple[Network, Start]:
    network = network_of(name)
    return network, Start(str(name), hashlib.sha256(packed(network)).hexdigest()[:12])


@dataclass(frozen=True, kw_only=True)
class LabResult(Result):
    plan: Plan
    start: Start
    report: Path

    def save_json(self) -> None:
        write_atomically(self.report.with_suffix(".json"), self.to_json())

    def files(self) -> str:
        return f"Report: {self.report} (and .json, .csv)"
