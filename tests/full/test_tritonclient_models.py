"""The real tritonclient against a model from the folder."""

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from harness.servers import Server
from tests.models.saved_models import lookup


def test_a_model(tmp_path):
    table = np.arange(6, dtype=np.float32).reshape(3, 2)
    lookup(table).save(tmp_path / "lookup/3")
    with Server(models=tmp_path) as server, triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        assert [tensor["name"] for tensor in client.get_model_metadata("lookup")["inputs"]] == ["ids", "weights"]
        assert client.get_model_config("lookup", "3")["input"][0]["data_type"] == "TYPE_INT64"
        assert client.get_model_repository_index()[-1]["name"] == "lookup"
        for is_binary in (True, False):
            ids = triton.InferInput("ids", [2], "INT64").set_data_from_numpy(np.int64([2, 0]), is_binary)
            outputs = [triton.InferRequestedOutput("rows", is_binary)]
            result = client.infer("lookup", [ids], "3", outputs, parameters={"signature": "rows"})
            np.testing.assert_array_equal(result.as_numpy("rows"), table[[2, 0]], strict=True)
        assert (client.is_model_ready("lookup"), client.is_model_ready("lookup", "2")) == (True, False)
        with pytest.raises(InferenceServerException, match="weights is missing"):
            client.infer("lookup", [ids])
