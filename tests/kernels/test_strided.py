"""The strided copy, both as NumPy serves it and once it is compiled, and the edges of the ops that move values."""

import numpy as np
import pytest

import opwire
from opwire.ops import find
from opwire.schema.regions import Region
from opwire_service.kernels.cpu.background import finish_compiling
from opwire_service.kernels.registry import PORTABLE

MATRIX, PIXELS = Region.whole((300, 700)), Region.whole((7, 5000, 6))
REGIONS = {
    "transposed": MATRIX.transpose([1, 0]),
    "transposed and reversed": MATRIX.slice(0, 299, 300, -1).transpose([1, 0]),
    "reversed": MATRIX.slice(1, 699, 700, -1),
    "every third": MATRIX.slice(0, 1, 299).slice(1, 2, 233, 3),
    "long runs": MATRIX.slice(1, 1, 600),
    "one channel": PIXELS.slice(2, 4, 1),
    "five channels": PIXELS.slice(2, 1, 5),
    "reversed channels": PIXELS.slice(2, 5, 6, -1),
    "channels first": PIXELS.transpose([0, 2, 1]),
    "swapped pixels": PIXELS.slice(2, 0, 2).transpose([1, 0, 2]),
    "repeated": Region((5000, 3, 2), 3, (2, 0, 1)),
}


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("name", REGIONS)
def test_a_region_is_extracted_and_inserted(runtime, name, dtype):
    region, work = REGIONS[name], runtime.workspace()
    x = (np.random.default_rng(0).integers(1, 255, 210_000) * (1 + 2j if dtype == "complex128" else 1)).astype(dtype)
    positions = region.offset + np.tensordot(region.strides, np.indices(region.shape), 1)
    inserted = np.zeros_like(x)
    inserted[positions] = x[positions]
    for _ in ("before compiling", "after"):
        np.testing.assert_array_equal(work.extract(x, region, region.shape), x[positions])
        work.insert(out := np.zeros_like(x), region, x[positions])
        np.testing.assert_array_equal(out, inserted)
        finish_compiling()


def test_a_contiguous_slice_is_a_view(runtime):
    x = np.arange(12).reshape(4, 3)
    (rows,) = runtime.call(find("Slice"), {"input": x, "begin": [1, 0], "size": [2, -1]}).values()
    assert rows.tolist() == x[1:3].tolist() and np.shares_memory(rows, x)


def test_the_portable_one_hot_and_band_agree_with_the_cpus_own(runtime):
    work, labels, x = runtime.workspace(), np.int32([[2, -1], [0, 3]]), np.arange(24.0).reshape(2, 3, 4)
    values = {"on_value": np.array(5.0), "off_value": np.array(-1.0)}
    own = runtime.call(find("OneHot"), {"indices": labels, "depth": 3, "axis": 1, **values})["output"]
    np.testing.assert_array_equal(PORTABLE["OneHot"].function(work, labels, **values, axis=1, shape=(2, 3, 2)), own)
    own = runtime.call(find("MatrixBandPart"), {"input": x, "num_lower": 1, "num_upper": 0})["band"]
    np.testing.assert_array_equal(PORTABLE["MatrixBandPart"].function(work, x, 1, 0), own)


def test_gather_nd_names_a_bad_index_or_gives_zeros_for_it(client):
    params, indices = np.arange(1.0, 7).reshape(2, 3), [[[1, 2], [0, 3]], [[-1, 0], [0, 0]]]
    with pytest.raises(opwire.InvalidArgumentError, match=r"indices\[0, 1, 1\] = 3 is not in \[0, 3\)"):
        client.gather_nd(params, indices)
    assert client.gather_nd(params, indices, bad_indices_policy="IGNORE").tolist() == [[6, 0], [0, 1]]
    assert client.gather_nd(params, np.zeros((2, 0), "int32")).tolist() == [params.tolist()] * 2


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Fill", {"dims": [2**20, 2**20], "value": 1}),
        ("Range", {"start": -(2**63), "limit": 2**63 - 1, "delta": 1}),
        ("Range", {"start": 0.0, "limit": 1e300, "delta": 1e-300}),
        ("Tile", {"input": [1, 2], "multiples": [2**40]}),
        ("BroadcastTo", {"input": [1, 2], "shape": [2**40, 2]}),
        ("Pad", {"input": [1], "paddings": [[2**63 - 1, 2**63 - 1]]}),
        ("OneHot", {"indices": [0] * 1000, "depth": 2**31 - 1, "on_value": 1, "off_value": 0}),
        ("StridedSliceGrad", {"shape": [2**40], "begin": [0], "end": [1], "strides": [1], "dy": [1]}),
    ],
)
def test_a_vast_result_is_refused(client, name, arguments):
    with pytest.raises(opwire.TooLargeError):
        client.call(name, **arguments)


def test_extreme_bounds_and_steps(client):
    x, lowest, highest = np.arange(3.0), -(2**63), 2**63 - 1
    assert client.strided_slice(x, [highest], [lowest], [lowest]).tolist() == [2]
    assert client.strided_slice(x, [lowest], [highest], [highest]).tolist() == [0]
    assert client.tile(np.ones((0, 2)), [2**40, 3]).shape == (0, 6)
    bounds = np.int32([-(2**31), 2**31 - 1, 2**24])
    assert client.range(*bounds).tolist() == list(range(*bounds.tolist()))
    with pytest.raises(opwire.InvalidArgumentError, match="out_type"):
        client.shape(np.ones((2**31, 0)))
