"""A GPU MODE task: a folder with a task.yml, which names its reference.py and lists its cases."""

import ast
import math
import operator
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .translation import Candidate, Refusal, Translation, precision_for, read_text, read_yaml

ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
# The last benchmarks are scored, since a task may rank by its very last one alone.
MOST_SCORED, MOST_HIDDEN = 8, 64


def cases(task: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    listed = [case for key in keys for case in task.get(key) or []]
    unseeded = [{name: value for name, value in case.items() if name != "seed"} for case in listed]
    return [case for index, case in enumerate(unseeded) if case not in unseeded[:index]]


def bindings(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    """Each name with what it is set to: by an assignment, as a keyword argument, or as a parameter's default."""
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg:
            yield node.arg, node.value
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    yield from zip(map(ast.unparse, target.elts), node.value.elts, strict=False)
                else:
                    yield ast.unparse(target), node.value
        elif isinstance(node, ast.AugAssign):
            yield ast.unparse(node.target), ast.BinOp(node.target, node.op, node.value)
        elif isinstance(node, ast.arguments):
            parameters = [*reversed(node.posonlyargs + node.args)][: len(node.defaults)] + node.kwonlyargs
            defaults = zip(parameters, [*reversed(node.defaults), *node.kw_defaults], strict=True)
            yield from ((parameter.arg, default) for parameter, default in defaults if default)


def constant(node: ast.expr, bound: list[tuple[str, ast.expr]]) -> float:
    """The value of an expression, or NaN if it depends on a case or on the data."""
    if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -constant(node.operand, bound)
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        return float(ARITHMETIC[type(node.op)](constant(node.left, bound), constant(node.right, bound)))
    if isinstance(node, ast.Name):
        others = [(name, value) for name, value in bound if name != node.id]
        passed_on = ast.dump(node)  # as in rtol=rtol
        values = [constant(value, others) for name, value in bound if name == node.id and ast.dump(value) != passed_on]
        return math.nan if any(map(math.isnan, values)) else max(values, default=math.nan)
    return math.nan


def precision_of(source: str) -> str | None:
    """A tolerance that grows with the input allows for long sums, and says nothing of their arithmetic."""
    bound = list(bindings(ast.parse(source, "reference.py")))
    return precision_for([constant(ast.Name(name, ast.Load()), bound) for name in ("rtol", "RTOL")])


def ranks_last_case(evaluator: Path) -> bool:
    """Whether its branch for mode leaderboard picks the last case, where most evaluators loop over all."""
    nodes = ast.walk(ast.parse(evaluator.read_bytes(), evaluator.name)) if evaluator.is_file() else ()
    branches = [node for node in nodes if isinstance(node, ast.If) and "== 'leaderboard'" in ast.unparse(node.test)]
    return any("[-1]" in ast.unparse(statement) for branch in branches for statement in branch.body)


def translate(folder: Path) -> Translation:
    task = read_yaml(folder / "task.yml")
    if task.get("multi_gpu"):
        raise Refusal("task.yml: it needs several GPUs, and a job has one")
    if task.get("lang") != "py":
        raise Refusal("task.yml: only a task in Python can be imported")
    sources = {file["name"]: file["source"] for file in task.get("files", [])}
    source = read_text(folder / sources.get("reference.py", "reference.py"))
    if not re.search(r"\bgenerate_input\b", source):
        raise Refusal("reference.py: it has no generate_input, so only the task's own evaluator knows how to call it")
    scored = (cases(task, "benchmarks") or cases(task, "tests"))[-MOST_SCORED:]
    hidden = [case for case in cases(task, "tests", "benchmarks") if case not in scored][:MOST_HIDDEN]
    settings: dict[str, Any] = {"gpu": {"shapes": scored, "hidden": hidden}}
    if precision := precision_of(source):
        settings["precision"] = precision
    if ranks_last_case(folder / sources.get("eval.py", "eval.py")):
        settings["ranks_last_case"] = True
    return Translation(source, settings, str(task.get("description", "")).strip() + "\n")


def find(path: Path) -> list[Candidate]:
    if not (path / "task.yml").is_file():
        return []
    return [Candidate(path, path.name, lambda: translate(path), path.parent.name)]
