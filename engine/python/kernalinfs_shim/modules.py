"""The modules that existing solutions import: reference, shapes, task and utils.

They give classes, shapes and decoy inputs, and no answer. Each is also in the package `baseline`, as
Frontier-Engineering has them.
"""

import builtins
import contextlib
import importlib.machinery
import importlib.util
import os
import random
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn, TypedDict, TypeVar

import torch

from . import siblings, source
from .problem import Dims, Problem, Tensor
from .source import FOLDER, PACKAGE

WITHHELD = ("ref_kernel", "check_implementation")
CHECKERS = ("verbose_allclose", "verbose_allequal", "match_reference")
TYPES = {name: TypeVar(name) for name in ("input_t", "output_t")}  # which a solution may use with no import
Offer = Callable[..., ModuleType]  # makes a module of a name and its members, which the solution can then import


def no_answer(*_arguments: object, **_named: object) -> NoReturn:
    raise NotImplementedError("the reference gives no answers here: the kernel must compute its own")


def set_seed(seed: int = 42) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


def publish(module: ModuleType, *names: str, package: str = PACKAGE) -> ModuleType:
    for name in names:
        sys.modules[name] = sys.modules[f"{package}.{name}"] = module
        setattr(sys.modules[package], name, module)
    return module


def offer_to_all(name: str, **members: object) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return publish(module, name)


class Reference:
    """Keeps the module `reference`, whose variables hold the current shape."""

    def __init__(self, problem: Problem, binding: str, offer: Offer) -> None:
        self.problem = problem
        self.module = offer(
            "reference",
            Model=self.make_model_class(),
            get_inputs=lambda: [self.decoy(tensor, self.dims()) for tensor in problem.arguments],
            get_init_inputs=lambda: list(problem.init_arguments(self.dims()).values()),
            _decoys=self.decoys,
            **dict.fromkeys(WITHHELD, no_answer),
            **problem.python.get("constants", {}),
        )
        self.set_shape(problem.shapes[0])
        exec(compile(binding, "binding.py", "exec"), vars(self.module))

    def variable(self, dim: str) -> str:
        """Published problems spell a long name in capitals."""
        return dim.upper() if dim.upper() not in self.problem.dim_names else dim

    def set_shape(self, dims: Dims) -> None:
        vars(self.module).update(dims | {self.variable(name): value for name, value in dims.items()})

    def dims(self) -> Dims:
        return {name: getattr(self.module, name) for name in self.problem.dim_names}

    def decoy(self, tensor: Tensor, dims: Dims) -> torch.Tensor:
        shape = tensor.shape(dims)
        if tensor.dtype.is_floating_point:
            drawn_as = tensor.dtype if tensor.dtype.itemsize > 1 else torch.bfloat16
            return torch.empty(shape, dtype=drawn_as).normal_(0, 0.1).to(tensor.dtype)
        ends = self.problem.python.get("decoys", {}).get(tensor.name, ["0", "0"])
        first, last = (self.problem.evaluate(end, dims) for end in ends)
        return torch.linspace(first, last, shape.numel(), dtype=torch.float64).round().to(tensor.dtype).view(shape)

    def decoys(self, **given: int) -> dict[str, Any]:
        """For a binding: the fields of struct problem at some shape, on the device."""
        dims = self.dims() | given
        with self.problem.device:
            return dims | {tensor.name: self.decoy(tensor, dims) for tensor in self.problem.tensors}

    def make_model_class(self) -> type:
        problem, current_dims = self.problem, self.dims

        class Model(torch.nn.Module):
            def __init__(self, *arguments: int, **named: int) -> None:
                super().__init__()
                named |= zip(problem.init_arguments(current_dims()), arguments, strict=False)
                dims = current_dims() | named
                self.__dict__.update(dims)
                for tensor in problem.weights:
                    self.register_buffer(tensor.name, torch.zeros(tensor.shape(dims), dtype=tensor.dtype))
                for name, value in problem.extra_state(dims).items():
                    self.register_buffer(name, value)

            forward = no_answer

        return Model


@contextlib.contextmanager
def without_tf32() -> Iterator[None]:
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


def open_package() -> Offer:
    """What is offered in this way, every module of the process can import."""
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = []
    vars(builtins).update(TYPES)
    return offer_to_all


def offer_helpers(dim_names: list[str], device: torch.device, offer: Offer) -> None:
    spec = TypedDict("TestSpec", dict.fromkeys([*dim_names, "seed"], int))  # type: ignore[misc]
    offer("task", TestSpec=spec, **TYPES)
    offer(
        "utils",
        set_seed=set_seed,
        get_device=lambda use_cuda=True: device if use_cuda else torch.device("cpu"),
        make_match_reference=lambda *_arguments, **_named: no_answer,
        **dict.fromkeys(("DeterministicContext", "DisableCuDNNTF32"), without_tf32),
        **dict.fromkeys(CHECKERS, no_answer),
    )


def install(problem: Problem, binding: str, offer: Offer) -> Reference:
    offer_helpers(problem.dim_names, problem.device, offer)
    offer("shapes", SHAPES=[dims | problem.init_arguments(dims) for dims in problem.shapes])
    return Reference(problem, binding, offer)


def lay_out_kernel(files: source.FileSet) -> None:
    """Its headers are in the working directory, and beside `__file__` too."""
    name, *headers = files
    source.write(files, os.curdir)
    source.write({name: files[name]}, FOLDER)
    for header in headers:
        os.symlink(os.path.abspath(header), os.path.join(FOLDER, header))


def lay_out_folder(files: source.FileSet) -> None:
    source.write(files, FOLDER)
    os.chdir(FOLDER)
    for name in filter(source.is_python, files):
        source.make_importable(name)


def load_submission(files: source.FileSet, furnish: Callable[[ModuleType, str, str], None] | None) -> ModuleType:
    """It is run from a file, since Triton and TorchScript read a function's source.

    Before that, `furnish` gets the empty module, its text and its path.
    """
    entry, *others = files
    path, package, names = os.path.join(FOLDER, entry), PACKAGE, ["submission", "solution"]
    if source.is_folder(files):
        lay_out_folder(files)
        own_modules = source.top_modules(others)
        package = siblings.install(PACKAGE, FOLDER, own_modules)
        names = [name for name in (os.path.splitext(entry)[0], *names) if name not in own_modules] or ["entry"]
    else:
        lay_out_kernel(files)
    text = source.read(path)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    loader = importlib.machinery.SourceFileLoader(f"{package}.{names[0]}", path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))
    module.__file__ = path
    sys.argv = [path]
    publish(module, *names, package=package)
    if furnish:
        furnish(module, text, path)
    exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    return module
