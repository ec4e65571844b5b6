"""The structure view: a Gaussian process on blocks of graph features. It needs no JAX."""
