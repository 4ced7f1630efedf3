"""From a Function to a Plan: dtypes, devices, rewrites, fusion and liveness. No I/O happens here."""
