"""Duwang's own findings, tables and words in a report."""

from collections.abc import Mapping
from pathlib import Path

from duwang_training.lab.figures import Section
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding, catalogue


def texts(language: str) -> Mapping[str, str]:
    return catalogue(Path(__file__).with_name("locales"), "en")


def findings(studied: Measured) -> list[Finding]:
    return [Finding("shape", studied.metrics())]


def sections(studied: Measured) -> list[Section]:
    return []
