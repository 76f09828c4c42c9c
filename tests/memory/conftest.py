import pytest

from tests.memory.helpers import Desk


@pytest.fixture
def desk(project):
    return Desk(project)
