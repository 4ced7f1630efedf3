"""How an op is declared, and what follows from its declaration."""
