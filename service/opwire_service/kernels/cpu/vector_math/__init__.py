"""The CPU's versions of the elementary functions: polynomials without branches, so that a loop over one vectorises.

Once this is imported, compiled code that calls one of `scalars.elementary` gets these in place of the C library's.
They take float32 and float64, and are within a few units in the last place for every argument.
"""

from opwire_service.kernels.cpu.vector_math import error_function, exponential, logarithm, power, trigonometry
from opwire_service.kernels.cpu.vector_math.tracing import replace_on_cpu
from opwire_service.kernels.scalars import elementary
from opwire_service.kernels.scalars.elementary import exp, log

__all__ = ["exp", "log"]

replace_on_cpu(elementary.exp, exponential.exp)
replace_on_cpu(elementary.expm1, exponential.expm1)
replace_on_cpu(elementary.tanh, exponential.tanh)
replace_on_cpu(elementary.log, logarithm.log)
replace_on_cpu(elementary.log1p, logarithm.log1p)
replace_on_cpu(elementary.power, power.power)
replace_on_cpu(elementary.sin, trigonometry.sin)
replace_on_cpu(elementary.cos, trigonometry.cos)
replace_on_cpu(elementary.erf, error_function.erf)
replace_on_cpu(elementary.erfc, error_function.erfc)
