"""Reductions, scans and softmaxes at the edges that random inputs miss, in NumPy's form and in the compiled one."""

import numpy as np
import pytest

import opwire
from cases.case import case_of
from cases.picker import Picker
from opwire.ops.reductions import Prod
from opwire.schema.inference import infer
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import FLOAT32, INT32
from opwire_service.kernels.cpu import scans
from opwire_service.kernels.ops import reductions
from tests.kernels.sparse_workspace import Work

both_forms = pytest.mark.parametrize("repeats", [1, 2000], ids=["small", "large"])


@both_forms
@pytest.mark.parametrize("axes", [[1], [0, 1, 3]])
def test_the_mean_of_integers_does_not_wrap_and_rounds_towards_zero(client, repeats, axes):
    x = np.tile(np.int8([[127, -128], [126, -127]])[None, :, :, None], (2, repeats, 1, 3))
    np.testing.assert_array_equal(client.mean(x, axes), np.trunc(x.mean(tuple(axes))).astype("int8"), strict=True)


def test_a_mean_is_divided_before_it_is_rounded_to_a_half_float(client):
    assert client.mean(np.full(5000, 60_000, "float16"), [0]) == 60_000


@pytest.mark.parametrize("position", [0, 517, 699_999])
def test_one_nan_wins_a_long_maximum_and_never_an_arg_max(client, position):
    x = np.zeros(700_000, "float32")
    x[[position, 600_000, 600_001]] = np.nan, 1, -1
    assert np.isnan(client.max(x, [0])) and np.isnan(client.min(x, [0]))
    assert (client.arg_max(x, 0), client.arg_min(x, 0)) == (600_000, 600_001)


@both_forms
@pytest.mark.parametrize("axis", [0, 1])
def test_with_nothing_but_nan_and_the_worst_value_the_first_position_is_taken(client, repeats, axis):
    x = np.tile(np.float32([[np.nan, -np.inf], [-np.inf, np.nan]]), (repeats, 1) if axis == 0 else (1, repeats))
    assert client.arg_max(x, axis).tolist() == client.arg_min(-x, axis).tolist() == [0, 0]


@pytest.mark.parametrize("shape", [(3, 50, 1), (2, 30, 5), (2, 3, 4100)])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_goes_on_where_its_last_chunk_stopped(shape, reverse):
    class InChunks(Work):
        def split(self, task, count, cost):
            return [task(slice(0, count))]

    x = Picker().values(shape, FLOAT32, special=False)
    got = scans.scan(InChunks(part_cost=100), x, exclusive=True, reverse=reverse)
    case_of("Cumsum").check(got, {"x": x, "axis": 1, "exclusive": True, "reverse": reverse})


@both_forms
def test_a_nan_spoils_only_its_own_row_of_a_softmax(client, repeats):
    got = client.softmax(np.tile(np.float32([[0, np.nan], [5, 5]]), repeats))
    assert np.isnan(got[0]).all()
    np.testing.assert_allclose(got[1], 0.5 / repeats, 1e-6)


@pytest.mark.parametrize("name", ["Softmax", "LogSoftmax"])
def test_softmaxes_of_rows_that_the_threads_share_and_over_primitives_alone(client, runtime, name):
    logits = Picker().values((2, 1_100_000), FLOAT32, special=False) + 1000
    case_of(name).check(client.call(name, logits=logits), {"logits": logits})
    logits = logits[:, :50].astype("float16")
    case_of(name).check(reductions.softmax(runtime.workspace(), logits, is_log=name != "Softmax"), {"logits": logits})


def test_the_product_of_sizes_is_known_before_the_run():
    def product(*sizes):
        inputs = {"input": Spec(INT32, (2,), np.array(sizes, object)), "reduction_indices": Spec.of(np.array([0]))}
        return infer(Prod, inputs, {"keep_dims": False}, {"output": INT32}).outputs["output"].known_value.item()

    assert product(6, 7) == 42
    assert not is_known(product(unknown(), 7))


def test_small_nodes_that_differ_only_in_their_axes_are_not_confused(client):
    x, graph = np.arange(9.0).reshape(3, 3), client.graph()
    doubled = graph.mul(graph.input(x), 2.0)
    columns, rows = graph.run(graph.max(doubled, [0]), graph.max(doubled, [1]))
    assert (columns.tolist(), rows.tolist()) == ([12, 14, 16], [4, 10, 16])


def test_a_softmax_needs_an_axis(client):
    with pytest.raises(opwire.InvalidArgumentError, match="logits must have rank 1 or more"):
        client.softmax(1.0)
