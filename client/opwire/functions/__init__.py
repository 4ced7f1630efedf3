"""Programs as plain data. A single call and a graph are both a Function."""
