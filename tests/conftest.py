import os

import pytest
from hypothesis import HealthCheck, settings

import opwire
from examples import save_model
from harness.servers import Server, wait_until

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 100 if os.environ.get("THOROUGH") else 25)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("OPWIRE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    save_model.save(models := tmp_path_factory.mktemp("models"))
    # Four threads whatever the machine has, so that large inputs always take the threaded paths.
    with Server(threads=4, memory_bytes="4GiB", models=models) as running:
        wait_until(lambda: running.http.get("/readyz").status_code == 200, 120)
        yield running
        assert '"level":"error"' not in running.output


@pytest.fixture
def runtime():
    """In this process, with no server around it."""
    from opwire_service.runtime.core import Runtime
    from opwire_service.settings import Settings

    made = Runtime(Settings(memory_bytes="256MiB", threads=2))
    yield made
    made.close()


@pytest.fixture
def http(server):
    return server.http


@pytest.fixture
def client(server):
    with opwire.Client(server.url, retries=0) as connected:
        yield connected
