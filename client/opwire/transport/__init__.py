"""HTTP for the clients."""
