"""A solution of `fp8-gemm` whose autotuner has 41 candidates."""

import itertools

import torch
import triton
import triton.language as tl

TILES = [(64, 64), (64, 128), (128, 64), (128, 128), (128, 256), (256, 128), (64, 256)]
CANDIDATES = [
    triton.Config(
        {"ROWS": rows, "COLS": cols, "DEPTH": depth}, num_warps=4 if rows * cols < 2**15 else 8, num_stages=stages
    )
    for (rows, cols), depth, stages in itertools.product(TILES, (64, 128), (2, 3, 4))
][:41]


@triton.autotune(CANDIDATES, key=["M", "N", "K"])
@triton.jit
def product(x, weight, scale, y, M, N, K, ROWS: tl.constexpr, COLS: tl.constexpr, DEPTH: tl.constexpr):
    m = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    n = tl.program_id(1) * COLS + tl.arange(0, COLS)[None, :]
    total = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(0, K, DEPTH):
        k = start + tl.arange(0, DEPTH)
        a = tl.load(x + m * K + k[None, :], mask=(m < M) & (k[None, :] < K), other=0.0)
        b = tl.load(weight + n * K + k[:, None], mask=(n < N) & (k[:, None] < K), other=0.0)
        total = tl.dot(a, b, total, max_num_imprecise_acc=DEPTH)
    tl.store(y + m * N + n, total * tl.load(scale + n, mask=n < N), mask=(m < M) & (n < N))


class Model(torch.nn.Module):
    def __init__(self, M, N, K):
        super().__init__()
        self.register_buffer("weight", torch.empty(N, K, dtype=torch.float8_e4m3fn))
        self.register_buffer("weight_scale", torch.empty(N))

    def forward(self, x):
        (M, K), N = x.shape, len(self.weight)
        y = x.new_empty(M, N, dtype=torch.bfloat16)
        product[lambda tile: (triton.cdiv(M, tile["ROWS"]), triton.cdiv(N, tile["COLS"]))](
            x, self.weight, self.weight_scale, y, M, N, K
        )
        return y
