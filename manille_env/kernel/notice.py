"""Telling a person at a terminal that the wait is for the compiler."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# It names an empty folder. Worker processes inherit it, and only one process can remove it.
_TOKEN = "MANILLE_NOTICE_TOKEN"
_CLEAR_LINE = "\r\x1b[K"  # a progress bar may be on it


@contextmanager
def compiling_is_announced() -> Iterator[None]:
    """During the block, the first `announce` of this process or of its workers is shown."""
    with TemporaryDirectory() as token:
        os.environ[_TOKEN] = token
        try:
            yield
        finally:
            del os.environ[_TOKEN]


def announce(text: str) -> None:
    with suppress(KeyError, OSError):
        Path(os.environ[_TOKEN]).rmdir()
        os.write(2, f"{_CLEAR_LINE}{text}\n".encode())
