import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.paths import ROOT

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The real archives, recordings and frames, which belong to others and are not in the repository."""
    path = Path(os.environ.get("FOGWATCH_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not path.is_dir():
        pytest.skip("needs the real data: set FOGWATCH_DATA")
    return path
