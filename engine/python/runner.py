"""runner.py LIBRARY KIND: the process that holds a Python submission.

It is a convenience, not a guard: the submission can change any of it, and the judge believes none of it.
"""

import sys

from kernalinfs_shim import leftovers
from kernalinfs_shim.link import Link
from kernalinfs_shim.startup import load_driver, quick_imports


def main(library: str, kind: str) -> None:
    leftovers.choose_folders()
    link = Link(library, kind)  # ahead of PyTorch, whose cudaMalloc it replaces
    with quick_imports():
        from kernalinfs_shim.serve import serve
    load_driver(kind)
    serve(link, kind)


if __name__ == "__main__":
    main(*sys.argv[1:])
