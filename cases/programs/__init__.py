"""Ordinary TensorFlow programs, which the full tests and the benchmarks export as SavedModels. Needs TensorFlow."""

from cases.programs import dense, ragged, recommenders, solvers, sparse, text
from cases.programs.exporting import PROGRAMS, TIMED, assert_same_answers, export, save

__all__ = [
    "PROGRAMS",
    "TIMED",
    "assert_same_answers",
    "dense",
    "export",
    "ragged",
    "recommenders",
    "save",
    "solvers",
    "sparse",
    "text",
]
