"""The real tritonclient against /v2."""

import ml_dtypes
import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from cases.case import case_of
from cases.picker import Picker
from harness.servers import Server
from opwire import CSRMatrix
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import CORE_OPS


@pytest.fixture
def connected(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client


def infer(client, name, arguments, binary=True, **options):
    tensors = {}
    for key in CATALOGUE[name].inputs:
        value = arguments[key].parts() if isinstance(arguments[key], CSRMatrix) else arguments[key]
        parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else None
        tensors |= {key: np.asarray(value)} if parts is None else {f"{key}.{part}": array for part, array in parts}
    inputs = [
        triton.InferInput(k, list(a.shape), np_to_triton_dtype(a.dtype)).set_data_from_numpy(a, binary)
        for k, a in tensors.items()
    ]
    outputs = [triton.InferRequestedOutput(output, binary) for output in CATALOGUE[name].outputs]
    attrs = {key: value for key, value in arguments.items() if key not in CATALOGUE[name].inputs}
    result = client.infer(name, inputs, outputs=None if binary else outputs, parameters=attrs or None, **options)
    return [result.as_numpy(output) for output in CATALOGUE[name].outputs]


@pytest.mark.parametrize("name", [*CORE_OPS, "Sum", "SparseConcat"])
@pytest.mark.parametrize(
    ("dtype", "binary"), [("float32", True), ("float32", False), ("float16", True), ("bfloat16", True), ("int8", True)]
)
def test_ops_with_scalars_empty_tensors_and_attrs(connected, name, dtype, binary):
    allowed = max((spec.dtypes for spec in CATALOGUE[name].inputs.values()), key=len)
    for seed in range(12):
        arguments = case_of(name).arguments(
            Picker(seed=seed, dtype=np.dtype(dtype) if np.dtype(dtype) in allowed else allowed[0])
        )
        got = [
            array.astype(float) if not binary and array.dtype.kind == "U" else array
            for array in infer(connected, name, arguments, binary)
        ]
        case_of(name).check(got, arguments)


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compression_both_ways(connected, algorithm):
    x = np.arange(-200_000, 200_000).astype(ml_dtypes.bfloat16)
    (y,) = infer(
        connected, "Abs", {"x": x}, request_compression_algorithm=algorithm, response_compression_algorithm=algorithm
    )
    np.testing.assert_array_equal(y, abs(x))


def test_health_and_metadata(connected):
    assert connected.is_server_live() and connected.is_server_ready() and connected.is_model_ready("Abs", "1")
    assert not connected.is_model_ready("Absolute")
    assert "binary_tensor_data" in connected.get_server_metadata()["extensions"]
    assert (
        connected.get_model_metadata("CSRSparseMatrixComponents")["inputs"][2]["name"]
        == "csr_sparse_matrix.row_pointers"
    )
    assert connected.get_model_config("LogicalNot")["output"] == [{"name": "y", "data_type": "TYPE_BOOL", "dims": [-1]}]
    assert {model["name"] for model in connected.get_model_repository_index()} == {*CATALOGUE, "similar"}


def test_errors_keys_and_limits():
    with (
        Server(api_key="key", max_body_bytes=1000) as server,
        triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client,
    ):
        key = {"Authorization": "Bearer key"}
        for x, headers, status, message in [
            ([7], key, "422", "is not in"),
            ([0], {}, "401", "key"),
            (range(500), key, "413", "limit"),
        ]:
            with pytest.raises(InferenceServerException, match=message) as caught:
                infer(client, "InvertPermutation", {"x": np.array(x)}, headers=headers)
            assert caught.value.status() == status
