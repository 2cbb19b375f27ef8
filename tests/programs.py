"""The outside programs that some tests need."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it the test is skipped, or fails when CI is set."""
    if path := shutil.which(name):
        return path
    reason = f"{name} is not installed"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
