"""What a Python process does before it has a job, and so before the device is held."""

import contextlib
import gc
import importlib
from collections.abc import Iterator


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """PyTorch's import makes many objects and frees few, so an eighth of its time would go to collecting garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load_driver(kind: str) -> None:
    """NVIDIA's driver starts without a context, so this need not wait for the device. A fault shows again later."""
    if kind == "cuda":
        with contextlib.suppress(Exception):
            importlib.import_module("torch").cuda.init()
