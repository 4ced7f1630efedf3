"""The CPU's kernels for sparse tensors (`coo`) and CSR matrices (`csr`), and the algorithms that they share."""
