"""Dtypes, and the values that ops take and give: dense tensors, literals and sparse types."""
