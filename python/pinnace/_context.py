import os
from typing import Self

from . import _native
from ._buffer import Buffer
from ._native import Request
from ._options import FilePath, invalid
from ._records import Plan, StepTime


class Context(_native.Context):
    """One stream's working memory and state, from `Network.context`. One call at a time.

    A `request` gives the entry point and input shapes that a method works for. Without one, they
    are those of the arrays that `run` was last given, or the defaults.
    """

    __module__ = "pinnace"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Frees the working memory."""
        self.free()

    @property
    def plan(self) -> Plan:
        """The plan for the arrays last given, or for the default shapes."""
        return self._plan(None)[0]

    def plan_for(self, request: Request) -> Plan:
        """The plan for a request, whose report then has the outputs' shapes."""
        return self._plan(request)[0]

    def allocate(self, request: Request | None = None) -> None:
        """Allocates and touches the working memory, which the first run does otherwise."""
        self._allocate(request)

    def warm_up(self, request: Request | None = None) -> None:
        """Allocates, and runs once on zeros. The request's arrays are not touched."""
        self._warm_up(request)

    def supply(self, memory: Buffer) -> None:
        """Works in a buffer aligned to 64 bytes, which contexts that run in turn may share."""
        if not isinstance(memory, Buffer):
            raise TypeError(f"a pinnace.Buffer is needed, not {type(memory).__name__}")
        self._supply(memory._imported())

    def profile(self, request: Request | None = None) -> tuple[StepTime, ...]:
        """The time that each step of the last run took."""
        plan, times = self._plan(request)
        if times is None:
            raise invalid("the context was not made with profile=True")
        return tuple(StepTime(step, *time) for step, time in zip(plan.steps, times, strict=True))

    def write_trace(self, path: FilePath) -> None:
        """Writes the last run's profile in the Chrome trace format, which Perfetto opens."""
        self._write_trace(os.fsencode(path))
