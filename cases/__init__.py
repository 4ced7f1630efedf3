"""Each op's random inputs, reference, tolerance and workloads, in a module named as the op's family.

The tests in tests/ops and tests/full, and the kernel benchmarks, name no op: they follow these records. See `Case`.

    pytest tests/ops -k Rsqrt                       in float32 and int64
    THOROUGH=1 pytest tests/ops -k Rsqrt            in every dtype
    pytest tests/full/test_tensorflow.py -k Rsqrt
    OPS='^Rsqrt$' python -m benchmarks kernels
"""
