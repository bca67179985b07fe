"""rehearsal.py LIBRARY KIND: the process that calls a submission on decoys, to learn what it compiles."""

import sys

from kernalinfs_shim import leftovers
from kernalinfs_shim.link import Link
from kernalinfs_shim.startup import load_driver, quick_imports


def main(library: str, kind: str) -> None:
    leftovers.choose_folders()
    link = Link(library, kind, has_arena=False)
    with quick_imports():
        from kernalinfs_shim.rehearse import rehearse
    load_driver(kind)
    rehearse(link, kind)


if __name__ == "__main__":
    main(*sys.argv[1:])
