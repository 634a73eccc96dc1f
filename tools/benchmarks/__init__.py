"""Measures Ingot's speed, memory and results, alone and beside other frameworks."""
