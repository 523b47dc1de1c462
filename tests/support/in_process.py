"""For tests that compute through libsinter from Python."""

import functools

import pytest
from project import BUILD


@functools.cache
def library_under_test():
    library = max(BUILD.glob("libsinter.so.*"))
    if b"san_init" in library.read_bytes():
        pytest.skip("Python cannot load a sanitized library; test_library.c covers it there")
    return str(library)
