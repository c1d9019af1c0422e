"""Checks arguments, and puts them in the forms that the extension reads."""

import array
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, get_args

from ._records import Error, Status

if TYPE_CHECKING:
    from typing_extensions import Buffer as SupportsBuffer

# Each is in the order of its enum in pinnace.h, from 1.
Priority: TypeAlias = Literal["low", "medium", "high"]
Policy: TypeAlias = Literal["other", "batch", "idle", "fifo", "round_robin"]

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "FilePath | SupportsBuffer"


class HasFileno(Protocol):
    def fileno(self) -> int: ...


def invalid(message: str) -> Error:
    return Error(message, Status.INVALID_ARGUMENT)


def not_negative(name: str, value: int) -> int:
    if value < 0:
        raise invalid(f"{name} cannot be negative, and is {value}")
    return value


def check_callback(name: str, callback: object) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"{name} must be callable, not {type(callback).__name__}")


def choice(name: str, value: str | None, kind: object) -> int:
    """The number of one of a Literal's words, or 0 for the default."""
    if value is None:
        return 0
    words = get_args(kind)
    if value not in words:
        raise invalid(f"{name} must be one of {words}, not {value!r}")
    return words.index(value) + 1


def encoded(path: FilePath | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def native_source(source: Source) -> str | bytes:
    """A path, or the model's bytes, which nothing can then change."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return source if type(source) is bytes else bytes(memoryview(source))


def integers(values: Iterable[int]) -> bytes:
    return array.array("i", values).tobytes()


def scheduling(
    cpus: Iterable[int] | None, policy: Policy | None, priority: int
) -> tuple[bytes, int, int]:
    listed = b"" if cpus is None else integers(cpus)
    if cpus is not None and not listed:
        raise invalid("cpus must name at least one processor")
    return listed, choice("policy", policy, Policy), priority
