"""Values from other libraries: SciPy, PyTorch, pandas and TensorFlow."""
