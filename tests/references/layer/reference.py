import torch
from torch import nn


class Model(nn.Module):
    """A linear layer on the magnitudes of its input, scaled."""

    def __init__(self, inner, outer):
        super().__init__()
        self.linear = nn.Linear(inner, outer)

    def forward(self, x, factor):
        return self.linear(x.abs()) * factor


rows, inner, outer = 512, 1024, 256


def get_inputs():
    return [torch.rand(rows, inner), 0.5]


def get_init_inputs():
    return [inner, outer]
