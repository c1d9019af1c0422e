from collections.abc import Iterable
from functools import partial
from typing import Any, Self

from . import _native
from ._options import Policy, invalid, not_negative, scheduling


class Pool:
    """Threads that split a single run. Any networks and contexts may share one.

    `threads` counts the one that calls `run`; 0 means as many as the process may use. The others
    run on `cpus` under `policy`, with `policy_priority` for "fifo" and "round_robin". They end when
    nothing refers to the pool, or once it is closed and nothing uses it. It pickles as its options.
    """

    __module__ = "pinnace"

    def __init__(
        self,
        threads: int = 0,
        *,
        cpus: Iterable[int] | None = None,
        policy: Policy | None = None,
        policy_priority: int = 0,
    ) -> None:
        cpus = None if cpus is None else tuple(cpus)
        self._remake = partial(
            Pool, threads, cpus=cpus, policy=policy, policy_priority=policy_priority
        )
        self._capsule, self._threads = _native.pool(
            not_negative("threads", threads), scheduling(cpus, policy, policy_priority)
        )

    @property
    def threads(self) -> int:
        """How many threads work on one run."""
        return self._threads

    def close(self) -> None:
        """Refuses further networks and contexts. Those that have the pool keep it."""
        self._capsule = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()


def capsule(pool: Pool | None) -> object:
    if pool is not None and not isinstance(pool, Pool):
        raise TypeError(f"a pinnace.Pool is needed, not {type(pool).__name__}")
    if pool is not None and pool._capsule is None:
        raise invalid("the pool has been closed")
    return None if pool is None else pool._capsule
