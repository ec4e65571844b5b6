import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Tests and the commands that they start compile each program once, and not into the user's cache.
os.environ.setdefault(
    "JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache/jax")
)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # programs here run for moments

REAL_DATA = Path(os.environ.get("JAXSEMI_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_runtest_setup(item):
    if re.search("graph2vec|skipgram", item.name, re.IGNORECASE):
        pytest.importorskip("gensim", reason="gensim has no build for the newest Pythons")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    if not (REAL_DATA / "NCI1.zip").exists():
        pytest.skip("needs the public data sets: set JAXSEMI_DATA to their folder")
    return REAL_DATA.resolve()
