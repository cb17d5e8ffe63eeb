from tests.publishing.conftest import empty_store, store  # noqa: F401
