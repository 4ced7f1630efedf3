"""NumPy's operators, methods and functions for nodes and handles.

Each is written once, as a function that adds ops to a graph. For a handle, that graph is new and runs at once.
"""
