import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import numpy.typing as npt

from . import _native
from ._options import HasFileno, check_callback, invalid, not_negative

if TYPE_CHECKING:
    from typing_extensions import Buffer as SupportsBuffer


class Buffer:
    """Memory that is imported once and bound many times, through the views from `array`.

    `released` is called once the buffer is released or dropped, its arrays are gone, and no
    request, context or run uses it. Until then it is kept alive, with all that it refers to.
    """

    __module__ = "pinnace"

    def __init__(
        self,
        memory: "SupportsBuffer | npt.NDArray[Any]",
        *,
        read_only: bool = False,
        released: Callable[[], object] | None = None,
    ) -> None:
        check_callback("released", released)
        self._memory: _native.Memory | None = _native.import_memory(memory, read_only, released)

    @classmethod
    def from_descriptor(
        cls,
        descriptor: int | HasFileno,
        offset: int = 0,
        length: int = 0,
        *,
        read_only: bool = False,
        released: Callable[[], object] | None = None,
    ) -> Self:
        """Maps part of a memfd, a file or a dma-buf. A `length` of 0 takes the rest.

        The descriptor may be closed afterwards, but the file must not shrink.
        """
        check_callback("released", released)
        buffer = cls.__new__(cls)
        buffer._memory = _native.import_descriptor(
            descriptor,
            not_negative("offset", offset),
            not_negative("length", length),
            read_only,
            released,
        )
        return buffer

    def _imported(self) -> _native.Memory:
        memory = self._memory
        if memory is None:
            raise invalid("the buffer has been released")
        return memory

    @property
    def nbytes(self) -> int:
        return self._imported().describe()[0]

    @property
    def read_only(self) -> bool:
        return self._imported().describe()[1]

    @property
    def is_dma_buf(self) -> bool:
        return self._imported().describe()[2]

    def array(
        self,
        shape: Sequence[int],
        dtype: npt.DTypeLike,
        *,
        offset: int = 0,
        row_stride: int | None = None,
    ) -> npt.NDArray[Any]:
        """A view of the tensor at `offset`. It, and views of it, bind as parts of this buffer.

        For images [batch, height, width, channels], `row_stride` is the bytes from row to row.
        """
        dtype = np.dtype(dtype)
        if dtype.hasobject:
            raise invalid("a buffer cannot hold Python objects")
        length = math.prod(not_negative("a dimension", size) for size in shape) * dtype.itemsize
        strides = None
        if row_stride is not None:
            if len(shape) != 4:
                raise invalid(f"row_stride needs a shape of rank 4, not {tuple(shape)}")
            batch, height, width, channels = shape
            row_bytes = width * channels * dtype.itemsize
            if row_stride < row_bytes:
                raise invalid(f"row_stride is {row_stride}, but a row has {row_bytes} bytes")
            strides = (height * row_stride, row_stride, channels * dtype.itemsize, dtype.itemsize)
            length = length and (batch * height - 1) * row_stride + row_bytes
        if not_negative("offset", offset) + length > self.nbytes:
            raise invalid(f"{length} bytes at offset {offset} pass the buffer's {self.nbytes}")
        return np.ndarray(shape, dtype, cast(memoryview, self._imported()), offset, strides)

    def release(self) -> None:
        """Lets go of the memory. Whatever uses it goes on, and keeps it until it has finished."""
        self._memory = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()
