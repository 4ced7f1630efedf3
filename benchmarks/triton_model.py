"""ClipByValue for Triton's Python backend. `peers.triton` copies this file into a model repository."""

import os
import sys

# The stub needs the NumPy 1 of Triton's own environment; with NumPy 2 the outputs come back empty.
sys.path.insert(0, os.environ["TRITON_SITE"])

import numpy as np
import triton_python_backend_utils as triton

INPUTS = ("t", "clip_value_min", "clip_value_max")


class TritonPythonModel:
    def execute(self, requests):
        responses = []
        for request in requests:
            t, low, high = (triton.get_input_tensor_by_name(request, name).as_numpy() for name in INPUTS)
            responses.append(triton.InferenceResponse([triton.Tensor("output", np.clip(t, low[0], high[0]))]))
        return responses
