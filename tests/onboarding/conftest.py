from tests.inputs.conftest import kept, load, write

__all__ = ["kept", "load", "write"]
