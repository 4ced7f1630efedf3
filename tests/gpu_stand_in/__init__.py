"""A stand-in for NVIDIA's driver, on which the real numba-cuda runs with no GPU. It needs a C compiler.

numba-cuda's host code, NVVM and the linker all run as they would on hardware, so faults of memory ownership, contexts
and typing show. Each kernel's LLVM IR then runs on the CPU. The stand-in cannot show speed or races, and has no warp
intrinsics. When it is misused, it prints a line that starts with "stand-in:".

The C files are the driver, and sitecustomize.py is what the server's Python loads to go with it.
"""

import functools
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import opwire
from harness.servers import Server

HERE = Path(__file__).parent


@functools.cache
def _build_driver():
    folder = tempfile.TemporaryDirectory()
    library = Path(folder.name) / "libcuda.so.1"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", "-o", library, *HERE.glob("*.c"), "-ldl"], check=True)
    return folder


def _prepend(folder, variable):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


class StandInServer(Server):
    """A server whose GPU is the stand-in. Leaving it fails the test if the stand-in has complained.

    `gc_generation` is the oldest generation that `collecting_client` has collected. The default leaves out the last,
    since a full collection before each of thousands of calls would take minutes.
    """

    def __init__(self, *, gpu_mib=2048, driver_version=13000, compute_capability=90, gc_generation=1, **settings):
        environment = {
            "LD_LIBRARY_PATH": _prepend(_build_driver().name, "LD_LIBRARY_PATH"),
            "PYTHONPATH": _prepend(HERE, "PYTHONPATH"),
            "STAND_IN_MIB": str(gpu_mib),
            "STAND_IN_VERSION": str(driver_version),
            "STAND_IN_CAPABILITY": str(compute_capability),
            "STAND_IN_GC_GENERATION": str(gc_generation),
        }
        super().__init__(env=environment, **settings)

    def collecting_client(self):
        """A client that has the server collect garbage before each call, on a thread with no CUDA context."""
        self.http.event_hooks = {"request": [self._collect_garbage]}
        return opwire.Client(self.url, retries=0, http_client=self.http)

    def _collect_garbage(self, request):
        self.process.send_signal(signal.SIGUSR1)

    def kill_context(self):
        """As a kernel's bad address would."""
        self.process.send_signal(signal.SIGUSR2)

    def launched_kernels(self):
        """The module and name of each kernel, or of the factory that made it."""
        return set(re.findall(r"^first launch of ([\w.]+):(\w+)", self.output, re.MULTILINE))

    def __exit__(self, *exception):
        complaints = re.findall(r"stand-in:.*", self.output)
        super().__exit__(*exception)
        assert not complaints
