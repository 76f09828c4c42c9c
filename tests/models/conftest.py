from tests.dreaming.conftest import world

__all__ = ["world"]
