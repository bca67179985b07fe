"""oracle.py LIBRARY KIND: the judge's own process for a reference.py. It never holds a submission."""

import sys

from kernalinfs_shim.link import Link
from kernalinfs_shim.startup import load_driver, quick_imports


def main(library: str, kind: str) -> None:
    link = Link(library, kind)
    with quick_imports():
        from kernalinfs_reference.oracle import serve
    load_driver(kind)
    serve(link, kind)


main(*sys.argv[1:])
