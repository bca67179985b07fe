"""One call of a reference, as it is or in fp64, on tensors that have names."""

import copy
from typing import Any

import torch
from kernalinfs_shim import calls

Named = dict[str, torch.Tensor]


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.double() if tensor.is_floating_point() else tensor


def in_fp64(model: torch.nn.Module) -> torch.nn.Module:
    twin = copy.deepcopy(model).double()
    for module in twin.modules():
        vars(module).update({name: widened(it) for name, it in vars(module).items() if isinstance(it, torch.Tensor)})
    return twin


def run(model: torch.nn.Module, call: str, inputs: Named, states: list[str], exact: bool) -> list[torch.Tensor]:
    """Returns the outputs, and then the states."""
    given = {name: tensor.clone() if name in states else tensor for name, tensor in inputs.items()}
    device = next(iter(inputs.values())).device
    try:
        if exact:
            model, given = in_fp64(model), {name: widened(tensor) for name, tensor in given.items()}
            torch.set_default_dtype(torch.float64)
        arguments: list[Any] = calls.evaluate(call, given, device, widened if exact else lambda tensor: tensor)
        return calls.tensors_in(model(*arguments)) + [given[name] for name in states]
    finally:
        torch.set_default_dtype(torch.float32)


def run_exactly(model: torch.nn.Module, call: str, inputs: Named, states: list[str]) -> list[torch.Tensor] | None:
    """Not every operator has fp64, and not every device the room."""
    try:
        return run(model, call, inputs, states, True)
    except (RuntimeError, TypeError, ValueError, AssertionError):
        return None
