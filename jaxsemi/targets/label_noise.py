"""How likely each label is to be a mistake, when the rate of mistakes is itself unknown."""

import numpy as np
from jaxtyping import Float
from scipy.special import softmax

RATES = np.arange(0.005, 0.25, 0.01)
TYPICAL_RATE = 0.05  # the mean of their exponential prior


def chances_of_error(
    honest: Float[np.ndarray, "models labels"], mistaken: Float[np.ndarray, "models labels"]
) -> Float[np.ndarray, "labels"]:
    """From each label's likelihood if it is right and if it is wrong, under each of some models.

    Where hard graphs explain the surprises, the rate comes out low, and few labels are doubted.
    """
    rates = RATES[:, None, None]
    either = (1 - rates) * honest + (wrong := rates * mistaken) + 1e-300
    weights = softmax(np.log(either).sum(-1) - RATES[:, None] / TYPICAL_RATE)
    return np.einsum("rm,rml->l", weights, wrong / either)
