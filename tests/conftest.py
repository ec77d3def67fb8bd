import pytest
from hypothesis import HealthCheck, settings
from support import Folder

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
