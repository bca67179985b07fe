"""The shim's loop: one method for each of the judge's orders."""

import contextlib
import gc
import importlib
import sys
from types import SimpleNamespace

import torch

from . import entries, failures, launches, lean, library_work, modules, trace
from .link import Fault, Link
from .problem import Problem
from .results import Results

RECOMPILES = 64  # a job has more shapes and weights than the evaluators that a solution was written for


class Runner:
    entry: entries.Entry
    bind: entries.Bind | None
    results: Results

    def __init__(self, link: Link, kind: str) -> None:
        self.link, self.gpu = link, kind != "cpu"
        self.p = SimpleNamespace()
        self.call: entries.Call | None = None
        self.returned: object = None  # held until the next call, for the judge to read

    def start(self) -> None:
        self.job = self.link.read_job()
        self.problem = Problem(self.link, self.job, torch.device("cuda", 0) if self.gpu else torch.device("cpu"))
        torch.zeros(1, device=self.problem.device)
        self.reference = modules.install(self.problem, self.job["binding"])
        gc.freeze()

    def load(self) -> None:
        lean.install(self.job["files"])
        modules.set_seed(int(self.job["seed"]))
        self.entry = entries.find(self.problem, self.reference.module, modules.load_submission(self.job["files"]))
        torch.set_grad_enabled(False)

    def prepare(self) -> None:
        self.bind = self.call = self.returned = None
        self.p = SimpleNamespace()
        gc.collect()
        if self.gpu:
            torch.cuda.empty_cache()
        self.problem.read_fields(self.link, self.p)
        self.reference.set_shape(self.problem.dims_of(self.p))
        self.bind = self.entry(self.p)

    def first_call(self) -> entries.Call:
        assert self.bind
        self.problem.read_fields(self.link, self.p)
        self.results = Results(self.link, self.problem, self.p)
        self.call = self.bind()
        return self.call

    def solve(self) -> None:
        call = self.call or self.first_call()
        self.returned = None
        self.returned = call.run()
        if call.returns:
            self.results.hand_over(self.returned)

    def trace(self) -> None:
        session = trace.watch(self.solve, self.gpu)
        operators, kernels = trace.work_of(session)
        finding = library_work.finding(operators, kernels, self.problem.count_flops(self.p))
        if finding:
            raise Fault("LIBRARY", finding)
        if kernels or not self.gpu:
            self.link.library.runner_count_trace()
        launches.report(self.link, session, self.gpu)

    def profile(self) -> None:
        launches.report(self.link, trace.watch(self.solve, self.gpu), self.gpu)

    def tidy(self) -> None:
        """Runs after the answer."""
        if self.call:
            self.call.rewind()
            entries.mark_changed(self.problem, self.p)
        config = sys.modules.get("torch._dynamo.config")
        if config and config.cache_size_limit < RECOMPILES:
            config.cache_size_limit = RECOMPILES  # type: ignore[attr-defined]


def warm_triton() -> None:
    """Before its first kernel Triton hashes its own files, for a second. That needs neither the job nor the device."""
    with contextlib.suppress(Exception):
        importlib.import_module("triton.runtime.cache").triton_key()


def serve(link: Link, kind: str) -> None:
    if kind != "cpu":
        warm_triton()
    runner = Runner(link, kind)
    orders = link.by_order(runner.start, runner.load, runner.prepare, runner.solve, runner.trace, runner.profile)
    await_order, answer = link.library.runner_await, link.library.runner_answer
    while True:
        try:
            orders[await_order()]()
            answer()
            runner.tidy()
        except BaseException as error:
            failures.report(link, error)
            answer()
