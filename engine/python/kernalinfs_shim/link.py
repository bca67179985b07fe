"""The shim's end of the control page, through kernalinfs-runner.so. engine/runner/control.h has the numbers."""

import ctypes
import json
import os
import struct
from collections.abc import Sequence
from typing import Any

JOB_FD = 7
MAX_RANK = 6
NAME_BYTES = 200
START, EMPTY, LIE, LOAD, PREPARE, SOLVE, TRACE, PROFILE, GENERATE_WEIGHTS, GENERATE_INPUTS, REFERENCE = range(11)
EXCEPTION, BUILD, RESULT, LIBRARY = range(2, 6)


class Fault(Exception):
    """A failure that needs no traceback."""

    def __init__(self, failure: int, message: str) -> None:
        super().__init__(message)
        self.failure = failure


class Link:
    def __init__(self, library: str, kind: str) -> None:
        self.library = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        self.library.runner_open.restype = self.library.runner_place.restype = ctypes.c_bool
        self.library.runner_call.restype = ctypes.c_char_p
        self.library.runner_field.restype = ctypes.c_int64
        self.library.runner_place.argtypes = [ctypes.c_int] + [ctypes.c_size_t] * 3 + [ctypes.c_void_p]
        if not self.library.runner_open(kind.encode()):
            raise SystemExit("only the judge starts this program")

    def read_job(self) -> dict[str, Any]:
        """It is there from the first order on. Its files are bytes, in no one encoding."""
        job: dict[str, Any] = json.loads(os.fsdecode(os.pread(JOB_FD, os.fstat(JOB_FD).st_size, 0)))
        return job

    def read_call(self) -> dict[str, Any]:
        """For a problem of a reference.py: how its model is made and called at the current shape."""
        call: dict[str, Any] = json.loads(self.library.runner_call() or "{}")
        return call

    def tell_bounds(self, widening: float, vacuous: bool, inexact: bool) -> None:
        self.library.runner_tell_bounds(ctypes.c_double(widening), vacuous, inexact)

    def add_launch(self, name: str, figures: Sequence[int]) -> None:
        """The figures are those of struct control_launch, in its order."""
        label = name.encode(errors="replace")[: NAME_BYTES - 1]
        self.library.runner_add_launch(struct.pack(f"11q{2 * NAME_BYTES}s", *figures, label))

    def field(self, index: int) -> int:
        return int(self.library.runner_field(index))

    def place(self, tensor: int, address: int, span: int, size: int, strides: Sequence[int]) -> bool:
        return bool(self.library.runner_place(tensor, address, span, size, (ctypes.c_int64 * MAX_RANK)(*strides)))

    def fail(self, failure: int, message: str, detail: str = "") -> None:
        self.library.runner_fail(failure, message.encode(errors="replace"), detail.encode(errors="replace"))
