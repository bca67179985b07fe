"""The short headers and the way back from them, against a load_inline that only records."""

from pathlib import Path

from kernalinfs_shim import lean

versions, calls = {"other": 1}, []


def load_inline(name, cpp_sources, cuda_sources=None, extra_include_paths=None):
    calls.append((list(extra_include_paths or ()), dict(versions)))
    versions[name] = len(calls)
    if isinstance(cpp_sources, list):
        cpp_sources.append("bindings")
    if "nn::" in str(cpp_sources) and calls[-1][0][1:]:
        raise ImportError("undefined symbol")
    return name


load = lean.quicken(load_inline, versions, "")
assert load("a", "at::zeros_like(x); torch::add_out(y, x, x); torch::nothing(x);", ["py::arg"]) == "a"
folder = Path(calls[0][0][0])
assert {path.name for path in (folder / "ATen/ops").iterdir()} == {"add.h", "zeros_like.h"}
assert "kFloat32" in (folder / "torch/types.h").read_text() and "#if 1" in (folder / "torch/extension.h").read_text()

del calls[:], versions["a"]
assert load("b", "torch::nn::Linear", extra_include_paths=["own"]) == "b"
assert calls[0][0][0] == "own" and calls[1:] == [(["own"], {"other": 1})]
load("b", "torch::nn::Linear", extra_include_paths=["own"])
assert [paths for paths, _ in calls[2:]] == [["own"]]

sources = ["torch::nn::Linear"]
load("d", sources, extra_include_paths=["own"])
assert sources == ["torch::nn::Linear", "bindings"], "the first build's additions must not reach the second"

for unlike in ("torch::tensor({1, 2})", "torch::zeros({1}, torch::requires_grad())"):
    load("c", unlike)
    assert calls[-1][0] == []
