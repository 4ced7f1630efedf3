import numpy as np
import pytest

from harness.servers import Server, wait_until
from tests.models.saved_models import echo, lookup, scaling


@pytest.fixture(scope="session")
def model_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    scaling(2).save(folder / "double/7")
    scaling(2, (None, 1)).save(folder / "column/1")
    scaling(2, (1,)).save(folder / "single/1")
    lookup(np.arange(6, dtype=np.float32).reshape(3, 2)).save(folder / "lookup/1")
    echo(**{"a.1": "float32", "b%": "int64"}).save(folder / "echo/1")
    (folder / "broken/4").mkdir(parents=True)
    (folder / "broken/4/saved_model.pb").write_bytes(b"\xff")
    with Server(models=folder) as running:
        wait_until(lambda: running.http.get("/readyz").is_success, 120)
        yield running
        assert "failed" not in running.output


@pytest.fixture
def models(model_server):
    return model_server.http
