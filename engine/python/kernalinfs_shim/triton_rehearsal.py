"""Triton in a rehearsal, which looks ahead: each kernel is requested and not launched, so that all compile at once."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from . import autotuning, builds
from .channel import Channel

launch = JITFunction.run


@contextlib.contextmanager
def looking_ahead(channel: Channel) -> Iterator[None]:
    before, channel.looks_ahead = channel.looks_ahead, True
    try:
        yield
    finally:
        channel.looks_ahead = before


def launch_or_request(channel: Channel) -> Callable[..., Any]:
    def run(kernel: Any, *arguments: Any, warmup: bool, **named: Any) -> Any:
        if warmup or not channel.looks_ahead:  # a caller of warmup wants the compiled kernel itself
            return launch(kernel, *arguments, warmup=warmup, **named)
        channel.can_do_without = True
        try:
            compiled = launch(kernel, *arguments, warmup=True, **named)
            compiled._init_handles()  # it raises if the kernel does not fit the device
        except builds.PendingError:
            # The C that launches a kernel with descriptors can be written only once that kernel is compiled.
            channel.wants_another_pass |= any(
                type(given).__name__ == "TensorDescriptor" for given in (*arguments, *named.values())
            )
            return None
        finally:
            channel.can_do_without = False
        return compiled

    return run


def request_candidates(channel: Channel, pick: int | None) -> Callable[..., Any]:
    """`pick` is None where the measured runner will time every candidate."""

    def run(tuner: Any, *arguments: Any, **named: Any) -> Any:
        ring = autotuning.candidates(tuner, arguments, named, pick or 0)
        with looking_ahead(channel):
            for candidate in ring if pick is None else ():
                with contextlib.suppress(*autotuning.UNFIT):
                    autotuning.run_as(tuner, candidate, arguments, named)
        compiled = autotuning.run_first_fit(tuner, ring, arguments, named)
        channel.wants_another_pass |= pick is not None and len(ring) > 1 and not compiled  # it may turn out unfit
        return compiled

    return run


def install(channel: Channel, pick: int | None) -> None:
    JITFunction.run, Autotuner.run = launch_or_request(channel), request_candidates(channel, pick)
