"""Tells the recorder whose each Triton kernel is. One loader serves them all, so it cannot see that for itself."""

import contextlib
import os
from pathlib import Path
from typing import Any

import triton

from . import leftovers
from .link import Link

INSTALLED = [Path(folder).resolve() for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]


def origin_of(source_file: str) -> tuple[str, str]:
    """Inductor copies the submission's own kernels into its files too, so those say nothing of whose they are."""
    path = Path(source_file).resolve()
    if path.is_relative_to(leftovers.ROOT.resolve()):
        return "UNKNOWN", "torch.compile"
    packages = [str(path.relative_to(folder)) for folder in INSTALLED if path.is_relative_to(folder)]
    return ("LIBRARY", min(packages, key=len)) if packages else ("SUBMISSION", path.name)


def install(link: Link) -> None:
    load = triton.compiler.CompiledKernel._init_handles

    def load_and_tell(kernel: Any) -> None:
        if kernel.module:
            return
        load(kernel)
        with contextlib.suppress(AttributeError):  # A kernel that was given as IR has no Python source.
            link.tell_origin(kernel.module, *origin_of(kernel.src.fn.fn.__code__.co_filename))

    triton.compiler.CompiledKernel._init_handles = load_and_tell
