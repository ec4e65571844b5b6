import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

REAL_DATA = Path(os.environ.get("JAXSEMI_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    if not (REAL_DATA / "NCI1.zip").exists():
        pytest.skip("needs the public data sets: set JAXSEMI_DATA to their folder")
    return REAL_DATA.resolve()
