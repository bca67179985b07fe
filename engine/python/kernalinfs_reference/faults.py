"""What is wrong with a problem, in terms of its own files."""

import traceback

FILE = "reference.py"  # as kernalinfs_shim.program compiles it
Path = tuple[str | int, ...]
# Plain words for those of PyTorch's errors that are no mistake in the reference, by a part of their text.
CAUSES = {
    "Float4_e2m1": "PyTorch cannot compute in fp4 on the CPU, where a problem is described: ",
    "DefaultCPUAllocator": "its tensors need more of the host's memory than it may take: ",
}


class Fault(Exception):
    """`path` leads to the value of problem.json that is to blame, if one is."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


def explain(error: BaseException) -> str:
    if isinstance(error, Fault):
        return str(error) if error.path is not None else f"{FILE}: {error}"
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return f"{FILE}:{error.lineno}: {error.msg}"
    lines = [f":{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    said = " ".join(str(error).split())
    cause = next((words for sign, words in CAUSES.items() if sign in said), "")
    return f"{FILE}{''.join(lines[-1:])}: {cause}{type(error).__name__}: {said[:400]}"
