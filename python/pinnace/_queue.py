import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Self

from . import _native
from ._context import Context
from ._native import Fence, Request
from ._options import (
    HasFileno,
    Policy,
    Priority,
    check_callback,
    choice,
    integers,
    invalid,
    not_negative,
    scheduling,
)

if TYPE_CHECKING:
    from ._native import _Arrays


class Courier(threading.Thread):
    """Makes one queue's callbacks, and lets go of what its runs used.

    It does not refer to the `Queue`, which can therefore be dropped. It is a daemon because Python
    joins other threads before `close_all` could tell them to end.
    """

    def __init__(self, native: _native.Queue) -> None:
        super().__init__(name="pinnace-callbacks", daemon=True)
        self.native = native
        self.finished = threading.Event()
        couriers.add(self)
        try:
            self.start()
        except RuntimeError:
            couriers.discard(self)
            raise

    def run(self) -> None:
        self.native.serve()
        self.finished.set()
        couriers.discard(self)

    def close(self, cancel: bool) -> None:
        self.native.shut()
        # Couriers that waited for each other would deadlock, and none runs once Python is closing.
        may_wait = not sys.is_finalizing() and all(
            courier.ident != threading.get_ident() for courier in couriers.copy()
        )
        if cancel or not may_wait:
            self.native.close(cancel)
        if may_wait and self in couriers:
            self.finished.wait()  # Unlike `join`, this survives Ctrl-C in every version of Python.
            self.join()


couriers: set[Courier] = set()
os.register_at_fork(after_in_child=couriers.clear)


@atexit.register
def close_all() -> None:
    remaining = couriers.copy()
    # A callback of one queue may be waiting for a run of another.
    for courier in remaining:
        courier.native.shut()
        courier.native.close(True)
    for courier in remaining:
        courier.close(cancel=True)


class Queue:
    """Threads that run submitted requests, of any networks. Safe from any thread.

    `threads` is the number of runs at a time; 0 means as many as the process may use. `depth`
    bounds the submissions that have not ended. The rest is as for `Pool`. A queue that is dropped
    finishes its runs first; when Python exits, they are cancelled.
    """

    __module__ = "pinnace"

    def __init__(
        self,
        threads: int = 0,
        depth: int = 64,
        *,
        cpus: Iterable[int] | None = None,
        policy: Policy | None = None,
        policy_priority: int = 0,
    ) -> None:
        self._native = _native.queue(
            not_negative("threads", threads),
            not_negative("depth", depth),
            scheduling(cpus, policy, policy_priority),
        )
        self._courier = Courier(self._native)

    def submit(
        self,
        context: Context,
        inputs: "Request | _Arrays",
        outputs: "_Arrays | None" = None,
        *,
        priority: Priority | None = None,
        replace: bool = False,
        after: Iterable[Fence | int | HasFileno] = (),
        callback: Callable[[Fence], object] | None = None,
        deadline: float | None = None,
        start_deadline: float | None = None,
        timeout: float | None = None,
        timed: bool = False,
        keep_awake: float | None = None,
        loop_timeout: float | None = None,
    ) -> Fence:
        """Queues a run of a request, or of arrays as for `Network.request`, and does not wait.

        It starts `after` those fences have ended and those descriptors are readable. With
        `replace`, it supersedes the context's last submission if that has not started. `callback`
        gets the fence once the run has ended, however it ended. The rest is as for `Context.run`.
        """
        check_callback("callback", callback)
        if not isinstance(context, Context):
            raise TypeError(f"a pinnace.Context is needed, not {type(context).__name__}")
        if not isinstance(inputs, Request):
            inputs = context.network.request(inputs, outputs)
        elif outputs is not None:
            raise invalid("a request has its own outputs")
        awaited = tuple(after)  # Keeps open any files that only `after` refers to.
        fences = tuple(each for each in awaited if isinstance(each, Fence))
        descriptors = integers(
            each if isinstance(each, int) else each.fileno()
            for each in awaited
            if not isinstance(each, Fence)
        )
        return self._native.submit(
            context,
            inputs,
            choice("priority", priority, Priority),
            replace,
            fences,
            descriptors,
            callback,
            deadline,
            start_deadline,
            timeout,
            timed,
            keep_awake,
            loop_timeout,
        )

    def close(self, *, cancel: bool = False) -> None:
        """Refuses new submissions, and waits for the others, or cancels them.

        It waits for their callbacks too, unless it is called from a queue's callback.
        """
        self._courier.close(bool(cancel))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        """Drains the queue, or cancels its runs if the block raised."""
        self.close(cancel=kind is not None)

    def __del__(self) -> None:
        if hasattr(self, "_native"):
            self._native.shut()
