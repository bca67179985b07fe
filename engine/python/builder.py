"""builder.py FD: carries out the one request in that file, and writes what came of it in the file `product`.

A request is a pickled function with its arguments, and so can run any code. That harms no other build, since each has
a sandbox of its own and its product is kept under the hash of its request.
"""

import os
import pickle
import sys
import zlib
from pathlib import Path

from kernalinfs_shim import builds, leftovers


def main(fd: str) -> None:
    leftovers.choose_folders()
    with os.fdopen(int(fd), "rb") as request:
        builds.adopt_environment(pickle.load(request))
        function, arguments = pickle.load(request)
    try:
        mark, product = builds.KEPT, function(*arguments)
    except builds.BuildError as error:
        mark, product = builds.FAILED, error
    Path("product").write_bytes(mark + zlib.compress(pickle.dumps(product), 1))
    os._exit(0)  # unloading a compiler takes a while


main(*sys.argv[1:])
