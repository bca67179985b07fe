"""What is derived from a reference.py, and the bounds that follow from its own rounding."""

import torch
from kernalinfs_reference.bounds import ANY, NOMINAL, Tolerance
from kernalinfs_reference.description import describe
from kernalinfs_reference.faults import explain

torch.set_num_threads(1)


def derive(forward, inputs="torch.rand(n, n)", members="pass", settings=None, n=32):
    source = f"""import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        {members}
    def forward(self, x):
        return {forward}
n = {n}
def get_inputs():
    return [{inputs}]
"""
    try:
        return describe(source, settings or {})
    except Exception as error:
        return explain(error)


def passes(got, own, exact):
    tolerance = Tolerance(*NOMINAL["fp32"], False)
    value, scale = torch.empty((2, *own.shape))
    tolerance.settle(own, exact, value, scale)
    error = torch.where(scale == ANY, 0, (got - value).abs() / torch.maximum(value.abs(), scale))
    return bool(error.max() <= tolerance.worst and error.square().mean(-1).sqrt().max() <= tolerance.rms)


torch.manual_seed(1)
a, b = torch.randn(2, 128, 128)
exact, by_parts = a.double() @ b.double(), sum(a[:, k::7] @ b[k::7] for k in range(7))
assert passes(by_parts, a @ b, exact)
assert not passes(a.half().float() @ b.half().float(), a @ b, exact)
assert not passes(a[:, 1:] @ b[1:], a @ b, exact)
# A reference that cancels allows a kernel as much error as it has itself, and not much more.
assert passes((by_parts + 1e5) - 1e5, (a @ b + 1e5) - 1e5, exact)
assert not passes((by_parts + 1e5) - 1e5, a @ b, exact)
assert not passes((by_parts + 1e7) - 1e7, (a @ b + 1e5) - 1e5, exact)

product = derive("x @ x", n=8192)
(full,), (small,) = product["gpu"]["shapes"], product["cpu"]["shapes"]
assert (full["n"], full["derived"]["flops"], product["bytes"]) == (8192, 2 * 8192**3, "4 * n * n + 4 * n * n")
assert 64 <= small["n"] <= 512 and list(product["stress"]) == ["signed", "large", "small"]

grouped = derive(
    "torch.nn.functional.group_norm(x[0], x[1])", "(torch.rand(n, n), groups)", n="1 << 16; groups = 1 << 14"
)
assert (shape := grouped["cpu"]["shapes"][0])["n"] == 4 * shape["derived"]["sizes"]["groups"] < 4096

assert "signed" not in derive("x.log()")["stress"]
for structured in ("torch.rand(n, n).triu()", "torch.rand(n, n).softmax(1)", "(a := torch.rand(n, n)) + a.T"):
    problem = derive("x @ x", structured)
    assert not problem["stress"] and "plant" not in problem["tensors"]["x"], structured

normalised = derive("self.norm(x).sum(0)[1:]", members="self.norm = torch.nn.BatchNorm1d(32)")
assert normalised["derived"]["training"] and list(normalised["tensors"]) == ["x", "norm_weight", "norm_bias", "out"]
assert not derive("self.drop(x)", members="self.drop = torch.nn.Dropout()")["derived"]["training"]
assert derive("x.exp_().sum()")["tensors"]["x"]["role"] == "state"
assert derive("x[1:]")["gpu"]["shapes"][0]["out_axis0"] == 31

axes = derive("x.sum(1)", "torch.rand(n, m, k, j)", n="2048; m = 1024; k = j = 512")
(shape,) = axes["cpu"]["shapes"]
assert len({shape["n"], shape["m"], shape["k"]}) == 3 and shape["k"] == shape["j"], shape
assert shape["derived"]["reduced"] == "{}" and axes["derived"]["warning"].startswith("k = j, so"), axes["derived"]
assert normalised["derived"]["varied"] == ["norm.weight", "norm.bias"] and not normalised["derived"]["warning"]

ranged = derive("x * 2", "torch.rand(n, m)", n="32; m = 8", settings={"dims": {"n": {"min": 1, "max": 50000}}})
assert max(shape["n"] for shape in ranged["cpu"]["hidden"]) == 50000


def changeable(body):
    source = f"import random, torch\ndef run(x, w): return x + w\ndef get_inputs():\n    {body}; return x, w"
    return describe(source, {})["derived"]["changeable"]


assert changeable("n = 8; random.seed(0); torch.manual_seed(0); x = torch.rand(n); w = torch.rand(n)") == ["x", "w"]
assert changeable("x = torch.rand(8); torch.manual_seed(0); w = torch.rand(8)") == ["x"]

for arguments, wanted in [
    (("x + torch.rand(1)",), "different results for the same input, since it draws random numbers in rand"),
    (("torch.nn.functional.dropout(x)",), "let dropout follow self.training"),
    (("x + 1", "torch.rand(n)", "pass", {}, "4\ndef check_result(*_): return 'no good'"), 'says "no good"'),
    (("x + 1", "torch.ones(n)"), "the same on every call"),
    (("x + 1", "torch.rand(n, generator=torch.Generator().manual_seed(0))"), "leave the seed to the judge"),
    (("x * float('nan')",), "is NaN"),
    (("x.sum(5)",), "reference.py:7: IndexError"),
    (("x + torch.empty(int(x.sum() > 0) << 60)[0]",), "more of the host's memory"),
    (("x.cfloat()",), "it returns torch.complex64"),
    (("x + 1", "torch.rand(n)", "pass", {"gpu": {"shapes": [{"m": 3}]}}), "no size named 'm'; it has n"),
]:
    assert wanted in derive(*arguments), (wanted, derive(*arguments))
