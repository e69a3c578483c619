"""Opens a file, a zip or standard input as text."""

import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from memfold.files import messengers
from memfold.files.totals import Totals
from memfold.files.turns import Place
from memfold_schemas.errors import InvalidInput, TooLarge

ZIP_BYTES = 8 * 1024**3
ZIP_RATIO = 200
# The limit on the compression ratio applies only from this size up.
ZIP_RATIO_FROM_BYTES = 32 * 1024**2
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)

_EXPORT = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md"}


def open_texts(source: str | Path, place: Place, totals: Totals) -> Iterator[IO[str]]:
    """Yield each text in the source as a seekable file. `place` holds the name of the one that is open."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if str(source) == "-" else stack.enter_context(Path(source).open("rb"))
        if file is getattr(sys.stdin, "buffer", None) or not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        file.seek(0)
        if not is_zip:
            yield stack.enter_context(_text(file))
            return
        archive, name = stack.enter_context(zipfile.ZipFile(file)), place.file
        for member in _members(archive, totals):
            place.file, place.line, place.member = f"{name}: {member.filename}", 0, member.filename
            with _text(archive.open(member)) as text:
                yield text


def _text(file: IO[bytes]) -> IO[str]:
    return io.TextIOWrapper(file, encoding="utf-8-sig", newline="")


def _members(archive: zipfile.ZipFile, totals: Totals) -> list[zipfile.ZipInfo]:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InvalidInput("is a spreadsheet or a document; save it as CSV or as plain text")
    paths = {member: PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir()}
    paths = {member: path for member, path in paths.items() if not path.name.startswith(".")}
    paths = dict(sorted(paths.items(), key=lambda item: item[0].filename))
    chats = messengers.chats_among([member.filename for member in paths], partial(_head, archive))
    members = [archive.getinfo(name) for name in chats]
    members = members or [member for member, path in paths.items() if _EXPORT.fullmatch(path.name)]
    members = members or [member for member, path in paths.items() if path.suffix.lower() in _SUFFIXES]
    if not members:
        raise InvalidInput("holds no conversations.json, nor any other JSON, CSV or text file")
    _check(members)
    if len(paths) > len(members):
        totals.skipped["other files in the zip"] += len(paths) - len(members)
    return members


def _head(archive: zipfile.ZipFile, name: str) -> str:
    _check([archive.getinfo(name)])
    with _text(archive.open(name)) as text:
        return text.read(messengers.HEAD_CHARACTERS)


def _check(members: list[zipfile.ZipInfo]) -> None:
    # With deflate, zipfile unpacks in bounded steps and stops at the declared size, so that size can be relied on.
    if any(m.flag_bits & 1 or m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InvalidInput("is encrypted, or packed with a method other than deflate; unpack it first")
    size = sum(member.file_size for member in members)
    if size > ZIP_BYTES:
        raise TooLarge(f"unpacks to {size:,} bytes, past the limit of {ZIP_BYTES:,}; unpack it first")
    if size > max(ZIP_RATIO_FROM_BYTES, ZIP_RATIO * sum(member.compress_size for member in members)):
        raise TooLarge(f"unpacks to {size:,} bytes, past the limit of {ZIP_RATIO} times its size; unpack it first")
