"""What Triton's autotuner does under the judge.

At a scored shape it times its candidates in the measured runner, on a quiet device, and drops the plainly slower ones
early. An undisclosed shape is never timed, so there the shape itself picks one candidate. That one can be compiled
ahead, and a verdict does not depend on which candidate happened to be quickest.
"""

import functools
import statistics
import time
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import triton
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from .link import Link
from .problem import Dims

UNFIT = (OutOfResources, CompileTimeAssertionFailure, PTXASError)  # the autotuner passes over such a candidate
FIRST_CALLS, MOST_CALLS, CONTENDER_MS, CONTENDS_WITHIN = 3, 50, 12, 1.15
CLEARING_MS = 0.1  # of the cache, before each call

tune, time_candidate = Autotuner.run, Autotuner._bench


def candidates(tuner: Any, arguments: Sequence[Any], named: dict[str, Any], first: int = 0) -> list[Any]:
    """Those that the kernel's own pruning leaves, in a ring that starts at `first`."""
    tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
    left = list(tuner.prune_configs(named) if len(tuner.configs) > 1 else tuner.configs)
    return left[first % len(left) :] + left[: first % len(left)]


def run_as(tuner: Any, candidate: Any, arguments: Sequence[Any], named: dict[str, Any]) -> Any:
    """An autotuner with one candidate times nothing. After timing, one clears what it is to reset, so this does too."""
    every, tuner.configs = tuner.configs, [candidate]
    try:
        if len(every) > 1:
            tuner.pre_hook(
                dict(zip(tuner.arg_names, arguments, strict=False)) | named | candidate.all_kwargs(), reset_only=True
            )
        return tune(tuner, *arguments, **named)
    finally:
        tuner.configs = every


def run_first_fit(tuner: Any, ring: list[Any], arguments: Sequence[Any], named: dict[str, Any]) -> Any:
    for candidate in ring[:-1]:
        try:
            return run_as(tuner, candidate, arguments, named)
        except UNFIT:
            pass
    return run_as(tuner, ring[-1], arguments, named)


def pick_of(dims: Dims) -> int:
    return zlib.crc32(repr(list(dims.values())).encode())


def pick_by_shape(link: Link, dims: Dims) -> Callable[..., Any]:
    """The log names the picks, in case the kernel fails at this shape."""
    picks: dict[str, str] = {}

    def run(tuner: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return run_first_fit(tuner, candidates(tuner, arguments, named, pick_of(dims)), arguments, named)
        finally:
            if len(tuner.configs) > 1 and hasattr(tuner, "best_config"):
                picks[tuner.base_fn.__name__] = f"{tuner.base_fn.__name__} ran as {tuner.best_config}"
                link.set_note("An undisclosed shape is not autotuned. Here " + "; ".join(picks.values()))

    return run


def time_calls(call: Callable[[], object], count: int) -> list[float]:
    """In milliseconds, each from a cold cache, as Triton's own do_bench takes them."""
    driver = triton.runtime.driver.active
    device, cache = driver.get_device_interface(), driver.get_empty_cache_for_benchmark()
    events = [[device.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
    for start, end in events:
        driver.clear_cache(cache)
        start.record()
        call()
        end.record()
    device.synchronize()
    return [start.elapsed_time(end) for start, end in events]


class Race:
    """Takes the place of do_bench for one choice. That gives every candidate an eighth of a second."""

    def __init__(self) -> None:
        self.best_ms = float("inf")

    def __call__(self, call: Callable[[], object], quantiles: Sequence[float]) -> list[float]:
        times = time_calls(call, FIRST_CALLS)[1:]  # the first call loads the kernel
        if min(times) <= CONTENDS_WITHIN * self.best_ms:
            times += time_calls(call, min(MOST_CALLS, 1 + int(CONTENDER_MS / (min(times) + CLEARING_MS))))
        self.best_ms = min(self.best_ms, statistics.median(times))
        return [statistics.median(times)] * len(quantiles)


def install(link: Link) -> None:
    @functools.wraps(time_candidate)
    def bench(tuner: Any, *arguments: Any, **named: Any) -> Any:
        began = time.monotonic_ns()
        # An autotuner makes a new `nargs` for each choice. One that was given a way of timing keeps it.
        if tuner._do_bench is None and getattr(tuner, "raced", None) is not tuner.nargs:
            tuner.raced, tuner.do_bench = tuner.nargs, Race()
        try:
            return time_candidate(tuner, *arguments, **named)
        finally:
            link.count_tuning(time.monotonic_ns() - began)

    Autotuner._bench = bench


def enter_shape(link: Link, dims: Dims, scored: bool) -> None:
    link.set_note("")
    Autotuner.run = tune if scored else pick_by_shape(link, dims)
