"""A solution of `kda` that calls the package fla-core, whose kernels have many autotuning candidates."""

import torch
from fla.ops.kda import chunk_kda


class Model(torch.nn.Module):
    def __init__(self, *sizes):
        super().__init__()

    def forward(self, q, k, v, g, beta):
        return chunk_kda(q, k, v, g, beta)[0]
