import pytest
from hypothesis import settings

from tests.support.project import Project
from tests.support.study import Study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
