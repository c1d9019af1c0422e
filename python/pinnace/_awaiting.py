"""What `await fence` does. The extension imports this only then, since asyncio is slow to load."""

import asyncio
import os
from collections.abc import Generator
from typing import Any

from ._native import Fence


async def outputs_of(fence: Fence) -> dict[str, Any]:
    if not fence.done():
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        # A loop has one reader for each descriptor, and several tasks may await one fence.
        descriptor = os.dup(fence.fileno())
        try:
            loop.add_reader(descriptor, ended.set)
            await ended.wait()
        except asyncio.CancelledError:
            fence.cancel()
            raise
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)
    return fence.result()


def steps_of(fence: Fence) -> Generator[Any, None, dict[str, Any]]:
    return outputs_of(fence).__await__()
