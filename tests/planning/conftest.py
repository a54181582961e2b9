from tests.plugin.conftest import project  # noqa: F401
