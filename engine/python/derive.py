"""derive.py BELL ORDER ANSWER: describes one problem that is only a reference.py.

The descriptor ORDER holds the order once the other end of the descriptor BELL has closed. The answer goes to the file
ANSWER. engine/problem/derivation.h has the form of both.
"""

import contextlib
import importlib
import json
import os
import resource
import select
import signal
import sys
from typing import Any, NoReturn

from kernalinfs_reference import settings
from kernalinfs_reference.faults import Fault, explain
from kernalinfs_shim.startup import quick_imports

PATIENCE_S = 300
# PyTorch imports the last of these only when it first works with tensors that have no values.
SLOW_MODULES = ("kernalinfs_reference.description", "torch._dynamo")


class TookTooLong(BaseException):
    """It is no Exception, or it would be taken for a shape that the reference refuses."""


def give_up(*_signal: object) -> NoReturn:
    raise TookTooLong(f"it was not described within {PATIENCE_S} s of processor time")


def derive(source: str, given: Any, cases: list[dict[str, Any]]) -> dict[str, Any]:
    """Whatever can be refused without PyTorch is, since that takes seconds to import."""
    settings.check(given)
    compile(source, "reference.py", "exec")
    try:
        with quick_imports():
            from kernalinfs_reference.description import describe
    except ModuleNotFoundError as error:
        remedy = f"run `{sys.executable} -m pip install torch`, or name another Python with --python"
        raise Fault(f"it needs PyTorch ({error}): {remedy}") from error
    return describe(source, given, cases)


def stand_by(bell: int) -> None:
    """Imports what is slow while there is no order. An import that fails is reported when it is needed."""
    for module in SLOW_MODULES:
        if not select.select([bell], [], [], 0)[0]:
            with contextlib.suppress(Exception), quick_imports():
                importlib.import_module(module)
    os.read(bell, 1)


def main() -> None:
    answer_path = os.path.abspath(sys.argv[3])
    os.environ.update(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")
    os.environ.update(THP_MEM_ALLOC_ENABLE="1")  # With small pages, half of the time can go to page faults.
    most = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2  # so that a vast shape fails, and not the host
    resource.setrlimit(resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    stand_by(int(sys.argv[1]))
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE_S)  # Time spent waiting for a core is not the reference's fault.
    with open(int(sys.argv[2]), errors="replace") as file:
        order = json.load(file)
    del sys.argv[1:]  # A reference may parse its arguments.
    try:
        answer = derive(order["source"], json.loads(order["settings"] or "{}"), order.get("cases", []))
    except BaseException as error:
        answer = {"fault": explain(error), "path": error.path if isinstance(error, Fault) else None}
    with open(answer_path, "w") as out:
        json.dump(answer, out)
    os._exit(0)  # Python takes half a second to unload PyTorch.


main()
