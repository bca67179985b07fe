"""Tells the judge whether the kernel is compiling or running, since each has its own time limit.

Any package may hold a compiler. So the kernel counts as running only while all of its stack is in its own file, in
PyTorch's operators, or on the way to a launch.
"""

import re
import sys
import threading
import time
from types import FrameType

from .link import Link

INTERVAL_S = 0.25
RUNS = re.compile(
    r"__main__|baseline\.|reference$|kernalinfs_shim\.(?!\w*builds)|contextlib|functools|numpy|einops"
    r"|torch$|torch\.(?!_dynamo|_inductor|_functorch|jit|utils\.cpp_extension|cuda\._utils)"
    r"|torch\._dynamo\.eval_frame|triton\.runtime\.jit"
)


def is_compiling(frame: FrameType | None) -> bool:
    while frame and RUNS.match(str(frame.f_globals.get("__name__"))):
        frame = frame.f_back
    return frame is not None


def watch(link: Link) -> None:
    main = threading.get_ident()

    def report() -> None:
        while True:
            time.sleep(INTERVAL_S)
            link.library.runner_tell_compiling(is_compiling(sys._current_frames().get(main)))

    threading.Thread(target=report, daemon=True).start()
