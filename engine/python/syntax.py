"""syntax.py FILE FLAG: reports a syntax error as a compiler would, without running the file.

It also writes the file FLAG, which is empty if FILE has no way to reach a compiler. Such a file is not rehearsed, which
saves seconds. That is only a guess about time: whatever a file does compile, it can compile while it is measured.
"""

import ast
import re
import sys
import traceback
from pathlib import Path

from kernalinfs_shim import source

PLAIN_PACKAGES = {"torch", "numpy", "einops", "reference", "shapes", "task", "utils", "baseline", "solution"}
TORCH_COMPILERS = re.compile(r"compile|cpp_extension|_inductor|_dynamo|triton")


def may_compile(tree: ast.AST) -> bool:
    names = [getattr(node, field, None) for node in ast.walk(tree) for field in ("name", "module", "attr", "id")]
    imported = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    imported += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
    packages = {name.partition(".")[0] for name in imported} - PLAIN_PACKAGES - sys.stdlib_module_names
    return bool(packages) or any(isinstance(name, str) and TORCH_COMPILERS.search(name) for name in names)


def check(name: str, flag: str) -> int:
    text = source.read(name)
    try:
        compile(text, name, "exec", dont_inherit=True)
        Path(flag).write_text("yes" if may_compile(ast.parse(text)) else "")
    except (SyntaxError, RecursionError, MemoryError) as error:
        line, message = getattr(error, "lineno", 1), getattr(error, "msg", "it is nested too deeply")
        print(f"{name}:{line}: error: {message}")
        print("".join(traceback.format_exception_only(error)[1:-1]), end="")
        return 1
    return 0


sys.exit(check(*sys.argv[1:]))
