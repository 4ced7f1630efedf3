"""Inputs that the tests of both formats share."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from opwire.values.tensors import ALL


@st.composite
def tensors(draw, dtypes=ALL):
    """Any bit patterns."""
    dtype, shape = (
        draw(st.sampled_from(dtypes)),
        draw(arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)),
    )
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.frombuffer(draw(st.binary(min_size=size, max_size=size)), "uint8")
    return (raw % 2 if dtype.kind == "b" else raw.copy()).view(dtype).reshape(shape)
