"""The blocking and async clients, with their handles and graphs."""
