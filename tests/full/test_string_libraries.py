"""Other libraries' strings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tritonclient.http as triton

import opwire
from opwire.interop.conversions import to_value
from opwire.interop.ragged import to_ragged

WORDS = ["é", "", "b\0"]
ENCODED = [word.encode() for word in WORDS]


@pytest.mark.parametrize(
    "value",
    [
        *(pd.Series(WORDS, dtype=dtype) for dtype in (object, "string[python]", "string[pyarrow]", "category")),
        pd.DataFrame({"a": WORDS[:1], "b": WORDS[1:2], "c": WORDS[2:]}),
        *(pa.array(["cut", *WORDS, "off"], kind)[1:-1] for kind in (pa.string(), pa.large_string(), pa.binary())),
        pa.chunked_array([WORDS[:1], WORDS[1:]]),
        pa.array(WORDS, pa.string_view()),
        pa.array(WORDS).dictionary_encode(),
    ],
)
def test_columns(client, value):
    assert client.reshape(value, [-1]).tolist() == ENCODED


@pytest.mark.parametrize("value", [pa.array(["a", None]), pd.Series(["a", None], dtype="string")])
def test_missing_values_are_refused(client, value):
    with pytest.raises(opwire.InvalidArgumentError, match="missing values"):
        client.reshape(value, [-1])


@pytest.mark.parametrize("rows", [pa.array([WORDS[:1], WORDS[1:]]), [np.array(WORDS[:1]), np.array(WORDS[1:], object)]])
def test_ragged_rows(rows):
    values, (splits,) = to_ragged(rows, 1, "x")
    assert (to_value(values, "x").items(), splits.tolist()) == (ENCODED, [0, 1, 3])


@pytest.mark.parametrize(("items", "binary"), [([*ENCODED, b"\xff"], True), (ENCODED, False)])
def test_tritonclient(server, items, binary):
    x = triton.InferInput("x", [2 * len(items)], "BYTES").set_data_from_numpy(np.array(items * 2, object), binary)
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        result = client.infer("Unique", [x], outputs=[triton.InferRequestedOutput("y", binary)])
    assert result.as_numpy("y").tolist() == (items if binary else WORDS)
