"""Calls the server at argv[1] with MLServer's codecs and types. Stdin has each op's example."""

import json
import sys
import urllib.error
import urllib.request

import numpy as np
import pandas as pd
from mlserver import types
from mlserver.codecs import NumpyCodec, NumpyRequestCodec, PandasCodec


def fetch(path, reply_type, request=None):
    body = None if request is None else json.dumps(request.model_dump()).encode()
    try:
        with urllib.request.urlopen(sys.argv[1] + path, body) as response:
            return reply_type.model_validate_json(response.read())
    except urllib.error.HTTPError as error:
        sys.exit(f"{path}: {error.read()}")


def infer(op, request):
    return fetch(f"/v2/models/{op}/infer", types.InferenceResponse, request)


for op, example in json.load(sys.stdin).items():
    assert fetch(f"/v2/models/{op}", types.MetadataModelResponse).name == op
    request = types.InferenceRequest(
        parameters=types.Parameters(content_type="np", headers={"trace": "1"}, **example["attrs"]),
        inputs=[
            NumpyCodec.encode_input(name, np.array(data, dtype)) for name, (dtype, data) in example["inputs"].items()
        ],
        outputs=[
            types.RequestOutput(name=name, parameters=types.Parameters(content_type="np"))
            for name in example["outputs"]
        ],
    )
    # Flattened, since a vector that the codec has made a column gives a column.
    reply = {output.name: NumpyCodec.decode_output(output).ravel().tolist() for output in infer(op, request).outputs}
    assert reply == {name: np.ravel(data).tolist() for name, data in example["outputs"].items()}, (op, reply)

matrix = np.float32([[-1, np.nan], [-np.inf, 4]])
absolute = NumpyRequestCodec.decode_response(infer("Abs", NumpyRequestCodec.encode_request(matrix)))
np.testing.assert_array_equal(absolute, abs(matrix), strict=True)

table = pd.DataFrame({"x": [1.0, np.nan], "y": [10.0, 20.0]})
sums = PandasCodec.decode_response(infer("AddV2", PandasCodec.encode_request(table)))
np.testing.assert_array_equal(sums["z"], [11, np.nan])

assert fetch("/v2", types.MetadataServerResponse).name == "opwire"
index = fetch("/v2/repository/index", types.RepositoryIndexResponse, types.RepositoryIndexRequest())
assert "Abs" in [model.name for model in index]
