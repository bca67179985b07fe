"""Hooks the compilers that a submission may use, in the same way for its rehearsal and its measurement."""

import contextlib
import importlib
from types import ModuleType

from . import extension_builds, lean


def warm_triton(kind: str) -> ModuleType | None:
    """Does what needs neither the job nor the device, and returns the module `autotuning`.

    It returns None where there is no Triton, or one that these hooks do not fit. That then compiles in its own way.
    """
    try:
        from . import autotuning, triton_builds
    except ImportError:
        return None
    if kind == "cuda":
        with contextlib.suppress(Exception):
            importlib.import_module("triton.backends.nvidia.driver").CudaUtils()  # which it compiles
    triton_builds.install()
    return autotuning


def hook_extensions(files: dict[str, str]) -> None:
    """`files` has the kernel first. The import takes a while, so it is left to a kernel that names the module."""
    kernel, *headers = files.values()
    if "cpp_extension" in kernel:
        from torch.utils import cpp_extension

        extension_builds.install(cpp_extension)
        lean.install(cpp_extension, "\n".join(headers))
