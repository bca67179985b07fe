"""import_task.py FOLDER: prints the files of a problem for a GPU MODE task, as one line of JSON."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from kernalinfs_reference.settings import MOST_SHAPES

# A task's tolerance shows which arithmetic its author allows.
PRECISIONS = ((1e-2, "bf16"), (1e-3, "tf32"))


def cases(task: dict[str, Any], key: str) -> list[dict[str, Any]]:
    unseeded = [{name: value for name, value in case.items() if name != "seed"} for case in task.get(key) or []]
    return [case for index, case in enumerate(unseeded) if case not in unseeded[:index]]


def convert(folder: Path) -> dict[str, str]:
    import yaml

    task = yaml.safe_load((folder / "task.yml").read_bytes())
    if task.get("lang") != "py" or task.get("multi_gpu"):
        raise ValueError("only a task in Python for one GPU can be imported")
    sources = {file["name"]: file["source"] for file in task.get("files", [])}
    source = (folder / sources.get("reference.py", "reference.py")).read_text(encoding="utf-8-sig")
    scored = (cases(task, "benchmarks") or cases(task, "tests"))[-MOST_SHAPES:]
    hidden = [case for case in cases(task, "tests") if case not in scored]
    settings: dict[str, Any] = {"gpu": {"shapes": scored, "hidden": hidden}}
    tolerance = max(map(float, re.findall(r"rtol\s*=\s*(\d[\d.]*(?:e-?\d+)?)", source)), default=0)
    for least, precision in PRECISIONS:
        if tolerance >= least:
            settings.setdefault("precision", precision)
    return {
        "reference.py": source,
        "problem.json": json.dumps(settings, indent=2) + "\n",
        "statement.md": str(task.get("description", "")).strip() + "\n",
    }


try:
    print(json.dumps(convert(Path(sys.argv[1]))))
except ModuleNotFoundError:
    sys.exit(f"task.yml needs PyYAML: run `{sys.executable} -m pip install pyyaml`")
except Exception as error:
    sys.exit(" ".join(f"task.yml: {type(error).__name__}: {error}".split()))
