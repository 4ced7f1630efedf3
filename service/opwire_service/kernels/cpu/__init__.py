"""The CPU's primitives, and the kernels that it has of its own: those of sparse ops, and a few that measure faster."""
