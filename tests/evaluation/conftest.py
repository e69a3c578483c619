from tests.cli.conftest import memfold

__all__ = ["memfold"]
