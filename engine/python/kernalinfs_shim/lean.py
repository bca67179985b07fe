"""Makes load_inline build with only those of PyTorch's headers that a source needs.

<torch/extension.h> declares every operator and all of torch::nn, which takes nvcc over a minute, and nvcc has no
precompiled headers. So shorter headers of the same names go first on the include path. They are cut from the real
ones, and only leave things out. If that build or its import fails, the usual one follows.
"""

import copy
import functools
import hashlib
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*<(?!ATen/ops/).*\n", re.MULTILINE)
QUALIFIED = re.compile(r"\b(?:torch|at)\s*::\s*(\w+?)(?:_out|_)?\s*\(")
# In the short headers torch::empty is at::empty, and so on. These are where the two differ.
UNLIKE = re.compile(r"requires_grad|::\s*(tensor|from_blob)\b")
BEYOND_STREAMS = re.compile(r"at::cuda::(?!\w*(Stream|Guard)\b)|AT_CUDA|cublas")
CORE = ["ATen/core/Tensor.h", "ATen/Dispatch.h", "ATen/DeviceGuard.h", "ATen/core/Reduction.h"]
BINDINGS = ["torch/csrc/Exceptions.h", "torch/csrc/utils/pybind.h"]


def including(headers: list[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def short_headers(real: Path, text: str, cuda_text: str) -> dict[str, str]:
    operators = [f"ATen/ops/{name}.h" for name in sorted(set(QUALIFIED.findall(text)))]
    operators = [header for header in operators if (real / header).exists()]
    types = INCLUDE.sub("", (real / "torch/csrc/api/include/torch/types.h").read_text())
    needed = CORE + operators + ["torch/library.h"] * ("TORCH_LIBRARY" in text)
    binds = "1" if re.search(r"PYBIND11|pybind11|py::", cuda_text) else "!defined __CUDACC__"
    headers = {header: including(CORE) + INCLUDE.sub("", (real / header).read_text()) for header in operators}
    headers["torch/types.h"] = including(needed) + types
    headers["torch/extension.h"] = f"{including(['torch/types.h'])}#if {binds}\n{including(BINDINGS)}#endif\n"
    if not BEYOND_STREAMS.search(text):
        headers["ATen/cuda/CUDAContext.h"] = including(["c10/cuda/CUDAStream.h", "c10/cuda/CUDAException.h"])
    return headers


def write_headers(home: Path, headers: dict[str, str]) -> Path:
    """The same headers get the same folder, or a repeated call would build again."""
    folder = home / hashlib.sha256(repr(headers).encode()).hexdigest()[:16]
    for name, content in headers.items() if not folder.exists() else ():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def quicken(load_inline: Callable[..., Any], versions: dict[str, Any], beside: str) -> Callable[..., Any]:
    real, home, failed = Path(torch.__file__).parent / "include", Path.cwd() / ".lean", set[str]()

    @functools.wraps(load_inline)
    def load(*arguments: Any, **named: Any) -> Any:
        given = inspect.signature(load_inline).bind(*arguments, **named).arguments
        sources = [given.get(key) or "" for key in ("cpp_sources", "cuda_sources")]
        cpp_text, cuda_text = (each if isinstance(each, str) else "\n".join(each) for each in sources)
        text, before = f"{cpp_text}\n{cuda_text}\n{beside}", dict(versions)
        if text not in failed and not UNLIKE.search(text):
            try:
                folder = write_headers(home, short_headers(real, text, cuda_text))
                paths = [*(given.get("extra_include_paths") or ()), str(folder)]
                return load_inline(**{**copy.deepcopy(given), "extra_include_paths": paths})  # it changes lists
            except Exception:
                failed.add(text)
                versions.clear()  # or the second build would get another module name
                versions.update(before)
        return load_inline(*arguments, **named)

    return load


def install(cpp_extension: Any, beside: str) -> None:
    """A ROCm build rewrites the headers on its include path, so it is left alone."""
    versions = getattr(getattr(cpp_extension, "JIT_EXTENSION_VERSIONER", None), "entries", None)
    if isinstance(versions, dict) and not torch.version.hip:
        cpp_extension.load_inline = quicken(cpp_extension.load_inline, versions, beside)
