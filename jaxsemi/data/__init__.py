"""Files, names and Python objects become a `GraphSet`. Nothing here imports JAX."""
