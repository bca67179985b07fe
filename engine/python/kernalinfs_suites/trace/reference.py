"""Writes a definition's reference.py: its own code, and then `run` and `get_inputs` as the judge calls them.

A name from the definition enters the code only as a quoted string, or once it is known to be an identifier.
"""

import ast
from pathlib import Path

from .. import expressions
from . import drawing
from .definition import Definition, Tensor
from .workloads import Workload


def helpers_for(code: str) -> list[str]:
    source = Path(__file__).with_name("helpers.py").read_text(encoding="utf-8")
    called = expressions.names_in(ast.parse(code))
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name in called]
    return [ast.get_source_segment(source, function) or "" for function in functions]


def length_code(expression: str) -> str:
    code = expressions.spell(expression, "axes")
    return code if expression.isidentifier() or expression.isdigit() else f"_whole({code})"


def shape_code(tensor: Tensor) -> str:
    return f"[{', '.join(map(length_code, tensor.shape or []))}]"


def input_code(tensor: Tensor, definition: Definition, workloads: list[Workload]) -> str:
    """Each source that some workload has for this input is tried in turn."""
    if tensor.name in definition.drawing_code:
        return f"drawn[{tensor.name!r}].to(torch.{tensor.dtype})"
    name, lengths = repr(tensor.name), list(map(length_code, tensor.shape or []))
    # JSON does not tell 2.0 from 2.
    scalar = f"float(scalars[{name}])" if tensor.dtype.startswith("float") else f"scalars[{name}]"
    sources = {
        "absent": "None",
        "scalars": scalar,
        "files": f"_stored(*files[{name}], {shape_code(tensor)})",
        "generated": f"custom[{name}]",
    }
    used = [
        (key, code) for key, code in sources.items() if any(tensor.name in one.case.get(key, ()) for one in workloads)
    ]
    if any(workload.draws(tensor) for workload in workloads):
        used.append(("", drawing.expression(tensor, lengths, guess_purpose=not workloads[0].in_trace)))
    return "".join(f"{code} if {name} in {key} else " for key, code in used[:-1]) + used[-1][1]


def get_inputs_code(definition: Definition, workloads: list[Workload], constraints: list[str]) -> str:
    """A case that gives only axes, as one of `eval --cases` does, gets the rest from the first workload."""
    defaults = [f"{key}={value!r}" for key, value in workloads[0].case.items() if key not in definition.variables]
    lines = [f"axes = {definition.constants!r} | axes"]
    lines += [f"axes[{name!r}] = {length_code(formula)}" for name, formula in definition.formulas.items()]
    lines += [f"_require({expressions.spell(text, 'axes')}, {text!r})" for text in constraints]
    if definition.drawing_code:
        lines += ["drawn = {}", *(f"drawn[{name!r}] = {code}" for name, code in definition.drawing_code.items())]
    if "generated" in workloads[0].case:
        scalars = " | scalars" if "scalars" in workloads[0].case else ""
        lines.append(f"custom = _definition_inputs(axes{scalars}, torch.empty(0).device) if generated else {{}}")
    lines += ["return [", *(f"    {input_code(tensor, definition, workloads)}," for tensor in definition.inputs), "]"]
    return f"def get_inputs({', '.join([*defaults, '**axes'])}):\n" + "\n".join(f"    {line}" for line in lines)


def run_code(definition: Definition) -> str:
    names = ", ".join(tensor.name for tensor in definition.inputs)
    passed = ", ".join(definition.parameters) if definition.has_two_orders() else names
    return f"def run({names}):\n    return _outputs(_definition_run({passed}), _OUTPUT_TYPES, [{names}])"


def write(definition: Definition, workloads: list[Workload], constraints: list[str]) -> str:
    types = ", ".join(f"{tensor.name!r}: torch.{tensor.dtype}" for tensor in definition.outputs)
    opening = [
        "# The code above is the definition's own. What follows was written by `kernalinfs problem import`.",
        "from typing import Any\n\nimport torch\n",
        f"_OUTPUT_TYPES = {{{types}}}",
        "_definition_run = run",
    ]
    if definition.generator:
        opening.append(f"_definition_inputs = {definition.generator}")
    functions = [run_code(definition), get_inputs_code(definition, workloads, constraints)]
    parts = [definition.reference.strip("\n"), "\n".join(opening), *helpers_for("\n".join(functions)), *functions]
    return "\n\n\n".join(parts) + "\n"
