"""Hashes of integer arrays. Saved models hold them: changing one changes the model format."""

import numpy as np


def mix(values: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits, one to one (the SplitMix64 finaliser)."""
    x = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def combine(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One hash for each position of several integer arrays. Their order matters."""
    hashes = mix(first)
    for other in others:
        hashes = mix(hashes + other.astype(np.uint64))
    return hashes
