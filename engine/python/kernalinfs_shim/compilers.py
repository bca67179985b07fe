"""Hooks the compilers that a submission may use, in the same way for its rehearsal and its measurement."""

import contextlib
import importlib
from types import ModuleType

from . import extension_builds, imports, lean, source
from .languages import LANGUAGES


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
    if kind == "cuda":
        with contextlib.suppress(Exception):
            importlib.import_module("triton.experimental.gluon")  # as the first launch of any kernel would
    return autotuning


def hook_others(files: source.FileSet) -> None:
    """The import of cpp_extension takes a while, so it is left to a submission that names it."""
    if source.mentions(files, "cpp_extension"):
        from torch.utils import cpp_extension

        headers = [text for path, text in files.items() if isinstance(text, str) and not source.is_python(path)]
        extension_builds.install(cpp_extension)
        lean.install(cpp_extension, "\n".join(headers))
    for theirs, ours in (language.hook for language in LANGUAGES if language.hook):
        imports.when_imported(theirs, importlib.import_module(f".{ours}", __package__).install)
