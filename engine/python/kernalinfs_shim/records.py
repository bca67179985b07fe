"""The form of all that passes between the judge and a Python process. engine/build/records.h describes it."""

from collections.abc import Iterator
from typing import BinaryIO


def read(stream: BinaryIO) -> Iterator[tuple[str, bytes]]:
    while line := stream.readline():
        name, size = line.decode().split()
        yield name, stream.read(int(size))


def write(stream: BinaryIO, name: str, body: bytes = b"") -> None:
    stream.write(f"{name} {len(body)}\n".encode() + body)
    stream.flush()
