"""The three ways in which a Python file can take a problem."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from . import calls, modules
from .link import Fault
from .problem import Problem

CONSTRUCTION_SEED = 42  # a tensor that is in no state dict is then the same in the kernel's model as in the reference


@dataclass
class Call:
    run: Callable[[], object]
    returns: bool = True  # its results, where solve writes them in place
    rewind: Callable[[], None] = lambda: None  # runs between calls


# An entry takes the weights. What it gives back takes the other tensors, just before the first call.
Bind = Callable[[], Call]
Entry = Callable[[SimpleNamespace], Bind]


def construct(device: torch.device, model_class: Callable[..., Any], arguments: list[Any], seed: int | None) -> Any:
    """Filling gigabytes of parameters takes the host many seconds, so the device is tried first."""

    def attempt() -> Any:
        if seed is not None:
            modules.set_seed(seed)
        return model_class(*arguments)

    if device.type != "cpu":
        try:
            with device:
                return attempt()
        except (RuntimeError, TypeError):
            pass
    return attempt()


def enter_model(problem: Problem, model_class: Callable[..., Any], p: SimpleNamespace) -> Bind:
    dims = problem.dims_of(p)
    model = construct(problem.device, model_class, list(problem.init_arguments(dims).values()), None)
    model.to(problem.device)
    model.eval()
    with problem.device:
        state = {tensor.name: getattr(p, tensor.name) for tensor in problem.weights} | problem.extra_state(dims)
    model.load_state_dict(state, strict=True)
    return lambda: Call(functools.partial(model, *(getattr(p, tensor.name) for tensor in problem.arguments)))


def load_weights(model: Any, weights: dict[str, torch.Tensor]) -> None:
    """KernelBench gives weights by seed, so a solution may name its own. Those are matched by order and size.

    It may also leave out one that has no effect, so a missing one is for the checks to judge.
    """
    own = model.state_dict()
    spare = [key for key in own if key not in weights]

    def fits(place: str, key: str) -> bool:
        return bool(own[place].numel() == weights[key].numel()) and ("running_" in place) == ("running_" in key)

    for key, weight in weights.items():
        place = next((place for place in ([key] if key in own else spare) if fits(place, key)), None)
        if place is None:
            print(f"the model has no parameter or buffer for the weight {key}, of {list(weight.shape)}")
            continue
        spare = [other for other in spare if other != place]
        own[place] = weight.view(own[place].shape)
    model.load_state_dict(own)


def enter_derived_model(problem: Problem, model_class: Callable[..., Any], p: SimpleNamespace) -> Bind:
    arguments = calls.evaluate(problem.call["init"], {}, problem.device)
    model = construct(problem.device, model_class, arguments, CONSTRUCTION_SEED)
    model.to(problem.device)
    model.train(problem.derived["training"])
    load_weights(model, {problem.derived["places"][one.name]: getattr(p, one.name) for one in problem.weights})
    return lambda: Call(functools.partial(model, *calls.evaluate(problem.call["call"], vars(p), problem.device)))


def enter_custom_kernel(
    problem: Problem, reference: ModuleType, function: Callable[[Any], object], p: SimpleNamespace
) -> Bind:
    def bind() -> Call:
        if hasattr(reference, "_make_data"):
            data = reference._make_data(p)
            return Call(functools.partial(function, data), rewind=lambda: reference._rewind(data, p))
        if problem.derived.get("task"):
            return Call(functools.partial(function, *calls.evaluate(problem.call["call"], vars(p), problem.device)))
        tensors = tuple(getattr(p, tensor.name) for tensor in problem.tensors if tensor.role != "output")
        return Call(functools.partial(function, tensors if len(tensors) > 1 else tensors[0]))

    return bind


def enter_solve(module: ModuleType, p: SimpleNamespace) -> Bind:
    if hasattr(module, "prepare"):
        module.prepare(p)
    return lambda: Call(functools.partial(module.solve, p), returns=False)


def is_own(module: ModuleType, reference: ModuleType, name: str) -> bool:
    found = getattr(module, name, None)
    return callable(found) and found is not getattr(reference, name, None)


def find(problem: Problem, reference: ModuleType, module: ModuleType) -> Entry:
    """A file with ModelNew may keep the Model that it replaces, and any file may have a helper named solve."""
    if is_own(module, reference, "custom_kernel"):
        return functools.partial(enter_custom_kernel, problem, reference, module.custom_kernel)
    for name in ("ModelNew", "Model"):
        if is_own(module, reference, name):
            enter = enter_derived_model if problem.derived else enter_model
            return functools.partial(enter, problem, getattr(module, name))
    if is_own(module, reference, "solve"):
        return functools.partial(enter_solve, module)
    raise Fault("BUILD", "the file defines none of Model, ModelNew, custom_kernel(data) and solve(p)")


def mark_changed(problem: Problem, p: SimpleNamespace) -> None:
    """The judge writes behind PyTorch's back, and honest code may trust a tensor's version."""
    for tensor in problem.arguments:
        torch.autograd.graph.increment_version(getattr(p, tensor.name))
