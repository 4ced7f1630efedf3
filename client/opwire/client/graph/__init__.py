"""Graphs: many ops built on the client and run in one request."""
