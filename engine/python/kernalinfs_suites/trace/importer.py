"""Finds definitions with their workloads, and translates each into a problem."""

import contextlib
import glob
import math
import textwrap
from pathlib import Path
from typing import Any

from kernalinfs_reference.settings import MOST_SHAPES

from .. import expressions
from ..translation import Candidate, Refusal, Translation, parse_object, precision_for, read_text
from . import made_up, reference, workloads
from .blobs import Blobs
from .definition import Definition, Tensor
from .workloads import Workload

CPU_CASES = 4
MADE_UP = "\nThe suite has no workloads for this definition. Its sizes, scalars and indices here are made up.\n"
LARGEST_DEFINITION = 4 << 20
# For each precision, the types of input that do not allow as much by themselves.
FINER_TYPES = {"tf32": ("float64", "float32"), "bf16": ("float64", "float32", "float16")}


def workloads_of(path: Path, name: str) -> Path | None:
    """SOL-ExecBench keeps them beside the definition. A trace set has a tree of them, but not for every definition."""
    places = [path.with_suffix(".jsonl")] + [path.with_name("workload.jsonl")] * (path.name == "definition.json")
    for root in (folder.parent for folder in path.parents if folder.name == "definitions"):
        for stem in (path.stem, Path(name).name):
            places += sorted(root.glob(f"workloads/**/{glob.escape(stem)}.jsonl"))
    found = next((place for place in places if place.is_file()), None)
    if not found and path.name == "definition.json":
        raise Refusal("it has no workloads: there is no workload.jsonl beside it")
    return found


def make_up_workloads(path: Path, definition: Definition) -> list[Workload]:
    try:
        listed = made_up.workloads_for(definition)
        if broken := sort_constraints(definition, listed)[1]:
            raise Refusal(f"those that were made up break the constraint {broken[0]}")
    except Refusal as refusal:
        raise Refusal(f"there is no {path.stem}.jsonl under workloads/, and {refusal}") from refusal
    return listed


def sort_constraints(definition: Definition, listed: list[Workload]) -> tuple[list[str], list[str]]:
    """Returns those on the axes that every workload keeps, and those that one breaks. Neither suite enforces any."""
    kept: list[str] = []
    broken: list[str] = []
    for text in definition.constraints:
        with contextlib.suppress(Refusal):  # It is about a tensor's values, or is written in words.
            holds = all([expressions.evaluate(expressions.parse(text), workload.axes) for workload in listed])
            (kept if holds else broken).append(text)
    return kept, broken


def give_same_keys(listed: list[Workload]) -> None:
    """A key that a case left out would get the first workload's value."""
    for key, empty in (("scalars", dict), ("files", dict), ("generated", list), ("absent", list)):
        if any(key in workload.case for workload in listed):
            for workload in listed:
                workload.case.setdefault(key, empty())


def settings_of(definition: Definition, listed: list[Workload]) -> dict[str, Any]:
    def elements(workload: Workload) -> int:
        return sum(math.prod(tensor.lengths(workload.axes)) for tensor in definition.inputs + definition.outputs)

    settings: dict[str, Any] = {
        "title": textwrap.shorten(definition.description, 100, placeholder="...") or definition.name
    }
    precision = precision_for([workload.tolerance() for workload in listed])
    floats = [one.dtype for one in definition.inputs if one.shape is not None and "float" in one.dtype]
    if precision and all(dtype in FINER_TYPES[precision] for dtype in floats):
        settings["precision"] = precision
    settings["gpu"] = {"shapes": [workload.case for workload in listed]}
    if "files" in listed[0].case:  # Stored tensors cannot shrink, nor can the axes into which they point.
        settings["cpu"] = {"shapes": [workload.case for workload in sorted(listed, key=elements)[:CPU_CASES]]}
    return settings


def describe_tensor(tensor: Tensor) -> str:
    shape = " scalar" if tensor.shape is None else f"[{', '.join(tensor.shape)}]"
    about = f": {tensor.description}" if tensor.description else ""
    return f"{tensor.name}, {tensor.dtype}{shape}{', optional' * tensor.optional}{about}"


def statement_of(definition: Definition) -> str:
    axes = [f"{name} varies" for name in definition.variables]
    axes += [f"{name} = {value}" for name, value in (definition.constants | definition.formulas).items()]
    sections = {
        "Axes": axes,
        "Inputs": list(map(describe_tensor, definition.inputs)),
        "Outputs": list(map(describe_tensor, definition.outputs)),
        "Constraints": definition.constraints,
    }
    parts = [definition.description.strip()]
    for title, lines in sections.items():
        if lines:
            parts.append(f"{title}:\n" + "\n".join(f"- {' '.join(line.split())}" for line in lines))
    return "\n\n".join(filter(None, parts)) + "\n"


def translate(path: Path) -> Translation:
    definition = Definition(path)
    source = workloads_of(path, definition.name)
    if definition.op_type == "sampling":
        raise Refusal("its result is a random sample, and the judge compares values, not distributions")
    blobs = Blobs(source or path)
    listed = workloads.read(source, definition, blobs) if source else make_up_workloads(path, definition)
    notes = [] if source else ["it has no workloads, so some were made up"]
    if definition.has_two_orders():
        notes.append("its reference lists the inputs in another order, so they are matched to it by name")
    if len(listed) > MOST_SHAPES:
        notes.append(f"{MOST_SHAPES} of its {len(listed)} workloads were taken, at even steps through the file")
        listed = [listed[step * (len(listed) - 1) // (MOST_SHAPES - 1)] for step in range(MOST_SHAPES)]
    give_same_keys(listed)
    kept, broken = sort_constraints(definition, listed)
    outputs = [tensor.name for tensor in definition.outputs]
    return Translation(
        reference.write(definition, listed, kept),
        settings_of(definition, listed),
        statement_of(definition) + ("" if source else MADE_UP),
        binding=f"# The order for a solution that returns a dict.\nOUTPUT_NAMES = {outputs!r}\n",
        data={name: blob for blob, name in blobs.names.items()},
        origin={"definition": definition.name, "workloads": [workload.given for workload in listed if source]},
        note="; ".join(notes + [f"a workload breaks the constraint {text}" for text in broken]),
    )


def find(path: Path) -> list[Candidate]:
    """A file is a definition by its place or by its keys, so one in its place is reported even if it is broken."""
    path = path / "definition.json" if path.is_dir() else path
    if path.suffix != ".json" or not path.is_file():
        return []
    given: dict[str, Any] = {}
    with contextlib.suppress(Refusal):
        given = parse_object(read_text(path), path) if path.stat().st_size < LARGEST_DEFINITION else {}
    placed = path.name == "definition.json" or "definitions" in path.parts[-3:-1]
    if not placed and not {"axes", "inputs", "outputs", "reference"} <= set(given):
        return []
    name = given.get("name") or (path.parent.name if path.name == "definition.json" else path.stem)
    return [Candidate(path, str(name), lambda: translate(path))]
