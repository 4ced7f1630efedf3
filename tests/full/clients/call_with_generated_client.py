"""Calls the server at argv[1] with the package that openapi-python-client made. Stdin has each op's example."""

import importlib
import json
import sys
from pathlib import Path

from opwire_client import Client, api, models
from opwire_client.api.csr import sparse_matrix_mat_mul, sparse_matrix_transpose
from opwire_client.api.elementwise import clip_by_value
from opwire_client.api.indexing import invert_permutation
from opwire_client.api.ordering import unique
from opwire_client.api.reductions import sum_

client = Client(sys.argv[1], raise_on_unexpected_status=True)

# The generator spells names in its own way, such as `abs_` and `add_v2`.
endpoints = {path.stem.replace("_", ""): path for path in Path(api.__file__).parent.glob("*/*.py")}
classes = {name.lower(): getattr(models, name) for name in models.__all__}
for op, request in json.load(sys.stdin).items():
    path = endpoints[op.lower()]
    endpoint = importlib.import_module(f"opwire_client.api.{path.parent.name}.{path.stem}")
    reply = endpoint.sync(client=client, body=classes[f"{op.lower()}request"].from_dict(request))
    assert isinstance(reply, classes[f"{op.lower()}reply"]), (op, reply)

body = models.ClipByValueRequest(t=[-2, 0.25, models.NonFinite("Infinity")], clip_value_min=0, clip_value_max=1)
assert clip_by_value.sync(client=client, body=body).output.data == [0, 0.25, 1]

words = models.TypedTensor(dtype=models.DType.STRING, data=["a", models.Base64("/w=="), "a"])
assert unique.sync(client=client, body=models.UniqueRequest(words)).y.data == ["a", models.Base64("/w==")]

cube = models.TypedTensor(dtype=models.DType.INT8, data=[[[1, 2], [3, 4]]])
total = sum_.sync(client=client, body=models.SumRequest(cube, reduction_indices=[1])).output
assert total == models.TypedTensor(dtype=models.DType.INT8, shape=[1, 2], data=[[4, 6]])
total = sum_.sync(client=client, body=models.SumRequest(cube, reduction_indices=[1], keep_dims=True)).output
assert total.data == [[[4, 6]]]

matrix = models.CsrInput(dense_shape=[1, 2], row_pointers=[0, 1], col_indices=[1], values=[2.5])
body = models.SparseMatrixTransposeRequest(matrix)
assert sparse_matrix_transpose.sync(client=client, body=body).output.row_pointers.data == [0, 0, 1]
kept = sparse_matrix_transpose.sync(client=client, body=body, keep=True).output
body = models.SparseMatrixMatMulRequest(a=models.Ref(kept.ref), b=[[2]])
assert sparse_matrix_mat_mul.sync(client=client, body=body).output.data == [[0], [5]]

problem = invert_permutation.sync(client=client, body=models.InvertPermutationRequest(x=[7]))
assert (problem.status, problem.code, problem.argument) == (422, "INVALID_ARGUMENT", "x")
