"""Ordinary TensorFlow programs, which the full tests and the benchmarks export as SavedModels. Needs TensorFlow."""

from cases.programs import dense, ragged, recommenders, solvers, sparse
from cases.programs.exporting import PROGRAMS, TIMED, export

__all__ = ["PROGRAMS", "TIMED", "dense", "export", "ragged", "recommenders", "solvers", "sparse"]
