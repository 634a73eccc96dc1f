"""Builds the bundle that checks Ingot on a GPU, and is the program inside it."""
