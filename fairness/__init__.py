"""The guarantees of Average Individual Fairness, as property-based tests."""

import pytest

pytest.register_assert_rewrite("fairness.guarantees")
