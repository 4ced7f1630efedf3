"""Runs calls: memory, threads, resident values and graphs. It knows nothing of HTTP."""
