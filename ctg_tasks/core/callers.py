"""lm-eval and trainers do not hand a plugin all that it needs, so it looks at who is calling."""

import inspect
from collections.abc import Iterator
from types import FrameType


def callers() -> Iterator[FrameType]:
    """Yield the frames of the call stack, from the caller's outwards."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame
