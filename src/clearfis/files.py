"""Reading text in whatever encoding it has, and writing files so that a reader never meets half of one."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251"]
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]*")


def encoding_of(file: IO[bytes]) -> str:
    """The encoding of a text file, among those that editors and spreadsheets save in. The file is rewound."""
    import chardet

    found = chardet.detect(_telling_sample(file), include_encodings=_ENCODINGS)
    file.seek(0)
    return found["encoding"] or "utf-8"


def _telling_sample(file: IO[bytes]) -> bytes:
    """The words with accents, wherever they are: among thousands of digits one "é" would pass for Cyrillic."""
    start = file.read(4096)
    if b"\0" in start:
        return start
    file.seek(0)
    blocks = iter(lambda: file.read(2**16) + file.readline(2**21), b"")
    words = (word for block in blocks if not block.isascii() for word in _ACCENTED_WORD.findall(block))
    return b" ".join(islice(words, 200))


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        # Renaming onto /dev/null or a named pipe would destroy it.
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    draft = target.with_name(f".clearfis-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
