"""A solution of the test problem `tally` with two Triton kernels, one of them autotuned."""

import triton
import triton.language as tl

WIDTH = tl.constexpr(256)


@triton.jit
def load_row(x, row, cols):
    at = tl.arange(0, WIDTH)
    return tl.load(x + row * cols + at, mask=at < cols, other=0).to(tl.int32)


@triton.autotune([triton.Config({"MS": ms}) for ms in (5, 2, 9)], key=["cols"])
@triton.jit(do_not_specialize=["cols"])
def find_largest(x, where, cols, MS: tl.constexpr):
    tl.store(where + tl.program_id(0), tl.argmax(load_row(x, tl.program_id(0), cols), 0))


@triton.jit(do_not_specialize=["cols"])
def add_largest(x, total, cols):
    row = tl.program_id(0)
    tl.store(total + row, tl.load(total + row) + tl.max(load_row(x, row, cols)))


def solve(p):
    find_largest[(p.rows,)](p.x, p.where, p.cols)
    add_largest[(p.rows,)](p.x, p.total, p.cols)
