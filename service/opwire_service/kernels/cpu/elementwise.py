"""Element-wise kernels: each is a rule on the shared driver."""

import numpy as np

from opwire.ops import elementwise as ops
from opwire.tensors import Array
from opwire_service.kernels import rules
from opwire_service.kernels.cpu.mapping import Elementwise
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

MINIMUM = Elementwise(rules.minimum, np.minimum)
_CLIP = Elementwise(rules.clip, by_parts=True)
_NOT = Elementwise(rules.logical_not, np.logical_not)


@CPU.implements(ops.ClipByValue)
def clip_by_value(work: Workspace, t: Array, clip_value_min: Array, clip_value_max: Array) -> Array:
    return _CLIP(work, (t, clip_value_min, clip_value_max), t.shape, t.dtype)


@CPU.implements(ops.LogicalNot)
def logical_not(work: Workspace, x: Array) -> Array:
    return _NOT(work, (x,), x.shape, x.dtype)
