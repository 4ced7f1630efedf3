"""What can be proved of the CUDA kernels with no GPU, beyond the simulator."""

import subprocess
import sys

from tests.servers import ROOT, clean_environment

DEAD_CONTEXT = """
import asyncio, httpx
from opwire_service.api.app import create_app
from opwire_service.kernels.cuda import OPS, card, workspace
from opwire_service.kernels.registry import GPU
from opwire_service.settings import Settings

assert GPU.keys() == OPS

def fail(*arguments, **options):
    raise RuntimeError("CUDA_ERROR_ILLEGAL_ADDRESS")

async def main():
    http = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(Settings())), base_url="http://localhost")
    call = lambda: http.post("/v1/ops/Abs?device=gpu", json={"x": -1})
    print((await call()).status_code, (await http.get("/healthz")).status_code)
    card.Card.launch = card.Card.finish = fail
    print((await call()).status_code, (await http.get("/healthz")).status_code)

asyncio.run(main())
"""


def python(*words, simulated):
    environment = clean_environment(NUMBA_ENABLE_CUDASIM=str(int(simulated)))
    done = subprocess.run([sys.executable, *words], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_every_kernel_compiles_to_ptx_for_every_dtype_family(tmp_path):
    python("-m", "tests.full.ptx_probe", "record", tmp_path / "launches", simulated=True)
    assert python("-m", "tests.full.ptx_probe", "compile", tmp_path / "launches", simulated=False).startswith(
        "compiled"
    )


def test_a_dead_context_fails_the_health_check():
    assert python("-c", DEAD_CONTEXT, simulated=True).split() == ["200", "200", "503", "503"]
