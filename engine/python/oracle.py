"""oracle.py LIBRARY KIND: the judge's own process for a reference.py. It never holds a submission."""

import sys

from kernalinfs_shim.link import Link


def main(library: str, kind: str) -> None:
    link = Link(library, kind)
    from kernalinfs_reference.oracle import serve

    serve(link, kind)


main(*sys.argv[1:])
