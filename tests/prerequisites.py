"""What some tests need from the machine. Without it they skip, except in CI, where they fail."""

import os
import shutil

import pytest


def absent(message):
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def program(name):
    return shutil.which(name) or absent(f"{name} is not installed")
