"""The checks that every op gets, on either device, and the choice of ops and dtypes for them."""

import os

import pytest

import opwire
from cases.case import case_of
from opwire.ops import CATALOGUE
from opwire.values.tensors import ALL_AND_STRING, FLOAT32, INT64, STRING
from tests.ops import faults

THOROUGH = bool(os.environ.get("THOROUGH"))
DTYPES = ALL_AND_STRING if THOROUGH else (FLOAT32, INT64, STRING)
"""Kernels are compiled for each dtype, and from a cold cache that is most of the time that the tests take."""


def ops_where(condition):
    """An op with no case is included, so that its own tests fail and the others still run."""

    def is_included(name):
        try:
            case = case_of(name)
        except (LookupError, ModuleNotFoundError):
            return True
        return condition(case)

    return [name for name, op in CATALOGUE.items() if not op.is_plugin and is_included(name)]


def each_op(unless=None):
    """Runs a test for each op but those that have this exemption."""
    return pytest.mark.parametrize("name", ops_where(lambda case: unless not in case.exempt))


def is_dense(op):
    return not op.sparse_result and all(spec.kind == "dense" for spec in [*op.operands.values(), *op.outputs.values()])


def dtypes_of(name):
    return max((spec.dtypes for spec in CATALOGUE[name].inputs.values()), key=len)


def check_result(client, name, pick, device="cpu"):
    case = case_of(name)
    arguments = case.arguments(pick)
    case.check(client.call(name, **arguments, device=device), arguments)


def check_bad_index(client, name, pick, device="cpu"):
    """Returns the arguments and the message."""
    case = case_of(name)
    arguments, blamed = faults.with_bad_index(case, case.arguments(pick), pick)
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        client.call(name, **arguments, device=device)
    assert caught.value.argument == blamed
    return arguments, caught.value.detail
