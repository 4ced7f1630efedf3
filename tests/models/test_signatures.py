"""Binding a request's values to a signature."""

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError
from opwire.functions.function import Function, OpNode
from opwire.ops import find
from opwire.values.tensors import FLOAT32
from opwire_service.models.model import Model, Signature, TensorType
from opwire_service.models.warming import warm_up
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.scheduler import finish

PARTS = {"dense_shape": [2, 3], "row_pointers": [0, 1, 2], "col_indices": [2, 0], "values": [5, 7]}


@pytest.fixture
def densify(runtime):
    node = OpNode("dense", find("CSRSparseMatrixToDense"), {"sparse_input": "#0"}, {})
    inputs, outputs = {"a": TensorType(FLOAT32, (None, 3), "csr")}, {"y": TensorType(FLOAT32, (None, 3))}
    signature = Signature(inputs, outputs, Function(["#0"], [node], node.outputs))

    def call(value):
        invocation = signature.bind(signature.read({"a": value}), runtime.find_value)
        return finish(runtime.run(runtime.workspace(), invocation, "cpu")).fetched[0]

    call.signature = signature
    return call


def test_a_csr_input_takes_its_parts_and_is_planned_once(densify, runtime):
    for _ in range(2):
        np.testing.assert_array_equal(densify(PARTS), np.float32([[0, 0, 5], [7, 0, 0]]), strict=True)
    assert runtime.plans_made == 1


def test_a_csr_input_is_warmed(densify, runtime):
    warm_up(Model({"serving_default": densify.signature}), runtime, Cancellation())
    assert runtime.plans_made == 1


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (PARTS | {"dense_shape": [2, 4]}, r"a is a CSR matrix of float32\[2, 4\], but .* float32\[\?, 3\]"),
        (PARTS | {"values": np.ones(2)}, "a is a CSR matrix of float64"),
        (PARTS | {"dense_shape": 2}, "a.dense_shape must be two or three sizes"),
        (PARTS | {"col_indices": [3, 0]}, r"node a: .*col_indices\[0\]"),
        ([[1, 2, 3]], "a must be a CSR matrix"),
    ],
)
def test_a_csr_input_is_checked(densify, value, message):
    with pytest.raises(InvalidArgumentError, match=message):
        densify(value)
