"""Every few-shot setting: each is an argument of `FewShotClassifier` and a command-line flag."""

from dataclasses import dataclass

from jaxsemi.methods.registry import METHODS
from jaxsemi.training.settings import NetworkSettings

FEW_SHOT_METHODS = {
    name: method._replace(path=f"fewshot.methods:{name.replace('-', '_')}", measures=False)
    for name, method in METHODS.items()
    if not name.endswith("+")  # an SVM cannot take new classes
}
DEFAULT_WAYS = 4


@dataclass(kw_only=True, unsafe_hash=True)
class FewShotSettings(NetworkSettings):
    """The shape of an episode, and how the networks train on episodes."""

    ways: int | None = None
    """Classes in an episode: 4, or as many as there are if that is fewer."""
    shots: int = 5
    """Labelled graphs of each class in an episode."""
    unlabelled: int = 20
    """Unlabelled graphs of each class in an episode."""
    queries: int = 15
    """Graphs of each class that an episode asks about."""

    epochs: int = 10
    """Epochs of 10 training episodes."""
    learning_rate: float = 0.001
    """Adam's rate."""
    lambda_fs: float = 20.0
    """The weight of the loss on the queries."""
    top_k: int = 3
    """Unlabelled graphs of each class that refine the other view's prototypes."""
    lambda_js: float = 10.0
    """The full weight of the JS loss; 0 switches it off."""
    num_warmup: int = 8
    """Epochs over which that weight rises."""
