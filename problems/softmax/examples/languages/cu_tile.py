"""cuTile: a block for each row, in two passes. Only the tile's width is a constant."""

import math
from types import SimpleNamespace
from typing import Any

import cuda.tile as ct

WIDTH = 1024


@ct.kernel
def softmax_rows(x: Any, y: Any) -> None:
    row, pieces = ct.bid(0), ct.num_tiles(x, axis=1, shape=(1, WIDTH))
    largest = ct.full((1, 1), -math.inf, dtype=ct.float32)
    total = ct.zeros((1, 1), dtype=ct.float32)
    for piece in range(pieces):
        values = ct.load(x, index=(row, piece), shape=(1, WIDTH), padding_mode=ct.PaddingMode.NEG_INF)
        new_largest = ct.maximum(largest, ct.max(values, axis=1, keepdims=True))
        total = total * ct.exp(largest - new_largest) + ct.sum(ct.exp(values - new_largest), axis=1, keepdims=True)
        largest = new_largest
    for piece in range(pieces):
        values = ct.load(x, index=(row, piece), shape=(1, WIDTH))
        ct.store(y, index=(row, piece), tile=ct.exp(values - largest) / total)


def solve(p: SimpleNamespace) -> None:
    ct.launch(p.stream, (p.rows,), softmax_rows, (p.x, p.y))
