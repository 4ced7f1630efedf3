"""What the tests and the benchmarks both drive: a server in a child process, and TensorFlow."""
