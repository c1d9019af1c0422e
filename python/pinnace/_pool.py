from collections.abc import Iterable

from . import _native
from ._options import Policy, not_negative, scheduling


class Pool:
    """Threads that split a single run. Any networks and contexts may share one.

    `threads` counts the one that calls `run`; 0 means as many as the process may use. The others
    run on `cpus` under `policy`, with `policy_priority` for "fifo" and "round_robin". They end when
    nothing refers to the pool.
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
        self._capsule, self._threads = _native.pool(
            not_negative("threads", threads), scheduling(cpus, policy, policy_priority)
        )

    @property
    def threads(self) -> int:
        """How many threads work on one run."""
        return self._threads


def capsule(pool: Pool | None) -> object:
    if pool is not None and not isinstance(pool, Pool):
        raise TypeError(f"a pinnace.Pool is needed, not {type(pool).__name__}")
    return None if pool is None else pool._capsule
