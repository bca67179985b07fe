files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "reference.py", "source": "reference.py"}
lang: "py"
description: |
  Normalise each row of a, after adding its shift.
tests:
  - {"size": 33, "seed": 1}
benchmarks:
  - {"size": 64, "seed": 2}
