"""Describes this interpreter for the judge, as one line of JSON. It imports nothing that is slow."""

import glob
import hashlib
import importlib.machinery
import json
import os
import runpy
import shutil
import sys


def package_folder(name: str) -> str:
    spec = importlib.machinery.PathFinder.find_spec(name)
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def links_of(path: str) -> list[str]:
    """Each name that is passed on the way from `path` to a real file."""
    names = [path]
    while os.path.islink(names[-1]):
        names.append(os.path.normpath(os.path.join(os.path.dirname(names[-1]), os.readlink(names[-1]))))
    return names


def may_be_shown(folder: str) -> bool:
    """A stray PYTHONPATH must not put a user's own files in the sandbox."""
    real = os.path.realpath(folder)
    private = (os.path.realpath(os.path.expanduser("~")), os.getcwd(), "/tmp")
    return os.path.exists(real) and all(os.path.commonpath([real, other]) != real for other in private)


def bundled_hip() -> str:
    """A ROCm build of PyTorch brings its own runtime, in its lib/ or in a package beside it."""
    folders = [os.path.join(package_folder(name) or "/none", "lib") for name in ("torch", "_rocm_sdk_core")]
    found = [path for folder in folders for path in sorted(glob.glob(glob.escape(folder) + "/libamdhip64.so*"))]
    return found[0] if found else ""


def fingerprint() -> str:
    """It changes when any package is installed or upgraded, and with the shim. Builds are kept under it."""
    packages = [sorted(glob.glob(glob.escape(folder) + "/*-info")) for folder in sys.path]
    shim = sorted(glob.glob(glob.escape(os.path.dirname(os.path.abspath(__file__))) + "/**/*.py", recursive=True))
    return hashlib.sha256(repr([packages, [(path, os.path.getmtime(path)) for path in shim]]).encode()).hexdigest()


def describe() -> dict[str, object]:
    del sys.path[0]
    sys.path[:] = [os.path.abspath(folder) for folder in sys.path if may_be_shown(folder)]
    version_file = os.path.join(package_folder("torch") or "/", "version.py")
    torch = runpy.run_path(version_file) if os.path.exists(version_file) else {}
    ninja = shutil.which("ninja", path=os.path.dirname(sys.executable)) or shutil.which("ninja")
    versions = f"Python {sys.version.split()[0]}, PyTorch {torch.get('__version__')}"
    return {
        "executable": sys.executable,
        "links": links_of(sys.executable),
        "programs": [sys.executable] + ([ninja] if ninja else []),
        "prefixes": sorted({sys.prefix, sys.base_prefix}),
        "path": sys.path,
        "torch": torch.get("__version__", ""),
        "cuda": bool(torch.get("cuda")),
        "hip": bool(torch.get("hip")),
        "has_bytecode": os.path.exists(os.path.join(package_folder("torch"), "nn/__pycache__")),
        "fingerprint": fingerprint(),
        "hip_library": bundled_hip(),
        "versions": versions + (" and Triton" if package_folder("triton") else ""),
    }


if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("it is " + sys.version.split()[0])
print(json.dumps(describe()))
