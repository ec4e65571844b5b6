"""The structure view: a Gaussian process on graph kernels. It needs no network and no JAX."""
