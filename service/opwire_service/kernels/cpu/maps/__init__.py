"""The CPU's `map` primitive: a run of element-wise ops, fused so that memory is passed over once.

`prepared` cuts a program into stages of one shape each. A small stage calls NumPy op by op. A large one is a `loop`,
which takes the arrays through all its ops in `tiles` of compiled code, or in `blocks` of NumPy until that is ready.
All of them give the same bits.
"""

from opwire_service.kernels.cpu.maps.prepared import PreparedMap, apply, prepare_map

__all__ = ["PreparedMap", "apply", "prepare_map"]
