import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from . import _native
from ._context import Context
from ._native import Request
from ._options import (
    FilePath,
    Priority,
    Source,
    check_callback,
    choice,
    encoded,
    invalid,
    native_source,
    not_negative,
)
from ._pool import Pool, capsule
from ._records import Entry, Node

if TYPE_CHECKING:
    from ._native import _Arrays


class Network(_native.Network):
    """A prepared model, from `pinnace.load`. Safe from any thread.

    It pickles as its source and the options that it was loaded with, but for `log` and `deadline`.
    A path must therefore lead to the same file wherever it is unpickled.
    """

    __module__ = "pinnace"
    _recipe: tuple[str | bytes, dict[str, Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        if not hasattr(self, "_recipe"):
            raise invalid("the network has been closed")
        return reload, self._recipe

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Refuses further runs, contexts and requests.

        Those that exist go on, and the weights are freed with the last of them.
        """
        super().close()
        self.__dict__.pop("_recipe", None)

    @property
    def entries(self) -> dict[str, Entry]:
        """The entry points by name. The first is the default."""
        return {entry.name: entry for entry in self._entries()}

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Those of the default entry point that are left after folding and fusion."""
        return self._entries()[0].nodes

    def context(
        self,
        *,
        pool: Pool | None = None,
        profile: bool = False,
        lock_memory: bool = False,
        dump_folder: FilePath | None = None,
        dump_tensors: bool = False,
        flush_denormals: bool = False,
    ) -> Context:
        """Makes a context, which adds working memory and state but no weights.

        `pool` takes the place of the network's threads. `lock_memory` has allocating lock the
        working memory and the weights in RAM. Each run writes its inputs and outputs to
        `dump_folder` as .npy files, and with `dump_tensors` those between the nodes too.
        `flush_denormals` has kernels take denormal floats as zero, which can be much faster.
        """
        dumps = encoded(dump_folder), dump_tensors
        return self._context(Context, capsule(pool), profile, lock_memory, *dumps, flush_denormals)

    def request(
        self,
        inputs: "_Arrays | None" = None,
        outputs: "_Arrays | None" = None,
        *,
        entry: str | None = None,
        forbid_copies: bool = False,
    ) -> Request:
        """Binds arrays once, for any number of runs. Each run reads what they hold by then.

        The request holds the outputs that are not given, and each run overwrites them.
        """
        request = self._request(entry, forbid_copies)
        if inputs is not None:
            request.bind_inputs(inputs)
        if outputs is not None:
            request.bind_outputs(outputs)
        return request

    def measure_peak(self) -> dict[str, float]:
        """Times each backend's float32 multiply-adds per second on one thread, where it can."""
        peaks = {each.name: self._measure_peak(index) for index, each in enumerate(self.backends)}
        return {name: peak for name, peak in peaks.items() if peak}


def open_dimensions(shape: Sequence[int | None] | None) -> tuple[int, ...] | None:
    return None if shape is None else tuple(-1 if size is None else size for size in shape)


def encoded_name(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def state_pair(
    name: str, source: str | tuple[str, Sequence[int]]
) -> tuple[bytes, bytes, tuple[int, ...] | None]:
    output, first_shape = (source, None) if isinstance(source, str) else source
    return encoded_name(name), encoded_name(output), open_dimensions(first_shape)


def reload(source: str | bytes, options: dict[str, Any]) -> Network:
    """Pickles name this function, so it must stay."""
    return load(source, **options)


def lasting(path: FilePath | None) -> str | None:
    """A path that means the same after the working folder has changed."""
    text = None if path is None else os.fsdecode(path)
    # Making a Path would take a twentieth of the time that a small model takes to load.
    return text if text is None or text.startswith("/") else str(Path(text).absolute())


def load(
    path_or_bytes: Source,
    threads: int = 1,
    backends: FilePath | Sequence[FilePath] | None = None,
    *,
    shapes: Mapping[str, Sequence[int | None] | None] | None = None,
    states: Mapping[str, str | tuple[str, Sequence[int]]] | None = None,
    data_folder: FilePath | None = None,
    random_seed: int = 0,
    pool: Pool | None = None,
    priority: Priority | None = None,
    deadline: float | None = None,
    cache_folder: FilePath | None = None,
    cache_token: bytes | str | None = None,
    memory_limit: int = 0,
    log: Callable[[int, str], object] | None = None,
) -> Network:
    """Loads a model from a file or from its bytes, and prepares it to run.

    `threads` work together on each run; 0 means as many as the process may use. Give a `pool`
    instead to share them. A node goes to the first of `backends` that claims it; the default is
    ["cpu", "reference"], and a path is a plug-in's. `priority` is the default for submissions.
    Preparing must end by `deadline`, on the clock of `time.monotonic`.

    `shapes` resizes inputs by name, whatever the model declares. A dimension of None or -1 may
    change from run to run, and a shape of None leaves even the rank open.

    `states` maps an input to the output that feeds it on the next run. The two become a variable of
    each context, zeros at first. Give (output, shape) for a first shape other than the default.
    `data_folder` holds an ONNX model's external data; the default is the file's own folder. One
    that draws random numbers needs a `random_seed` other than 0.

    Packed weights are saved in `cache_folder`, and later mapped from there. A `cache_token` stands
    for the weights in the key, and must change when they do. `log` is called as `Logger.log` is.
    """
    check_callback("log", log)
    if threads != 1:
        if pool is not None:
            raise invalid("give either threads or a pool")
        pool = Pool(threads)
    if isinstance(backends, str | os.PathLike):
        backends = [backends]
    if backends is not None:
        # The library knows a path by its slash, and pathlib drops a leading "./".
        backends = ",".join(
            name if isinstance(name, str) else str(Path(name).absolute()) for name in backends
        )
    source = native_source(path_or_bytes)
    network = _native.load(
        Network,
        source,
        capsule(pool),
        encoded(backends),
        choice("priority", priority, Priority),
        deadline,
        encoded(cache_folder),
        cache_token,
        not_negative("memory_limit", memory_limit),
        log,
        tuple(
            (encoded_name(name), open_dimensions(shape)) for name, shape in (shapes or {}).items()
        ),
        tuple(state_pair(name, source) for name, source in (states or {}).items()),
        encoded(data_folder),
        not_negative("random_seed", random_seed),
    )
    options = {
        "backends": backends,
        "shapes": dict(shapes or {}),
        "states": dict(states or {}),
        "data_folder": lasting(data_folder),
        "random_seed": random_seed,
        "pool": None if threads != 1 else pool,
        "threads": threads,
        "priority": priority,
        "cache_folder": lasting(cache_folder),
        "cache_token": cache_token,
        "memory_limit": memory_limit,
    }
    network._recipe = ((isinstance(source, str) and lasting(source)) or source, options)
    return network
