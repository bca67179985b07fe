"""What is read from a GPU MODE task: its tolerance, its cases, and how its evaluator ranks."""

import json
import unittest
from pathlib import Path

from kernalinfs_suites.gpu_mode import precision_of, translate
from kernalinfs_suites.translation import Refusal

BRANCH = 'def main():\n    if mode == "leaderboard":\n        {}\n'


def imported(evaluator, benchmarks, reference="def generate_input(n, seed): pass"):
    files = [{"name": "eval.py", "source": "shared.py"}]
    Path("task.yml").write_text(json.dumps({"lang": "py", "files": files, "benchmarks": benchmarks}))
    Path("reference.py").write_text(reference)
    Path("shared.py").write_text(evaluator)
    return translate(Path()).settings


class Import(unittest.TestCase):
    def test_a_constant_tolerance_is_worked_out(self):
        for source, precision in {
            "check(rtol=2e-02)": "bf16",
            "check(rtol=.002)": "tf32",
            "check(rtol=1E-4)": None,
            "check(rtol=1e-2 / 100)": None,
            "check(rtol=20 * 1e-4)": "tf32",
            "check(rtol=2**-6)": "bf16",
            "LOOSE = 1e-2\ncheck(rtol=LOOSE)": "bf16",
            "rtol, atol = 1e-3, 1\ncheck(rtol=rtol)": "tf32",
            "def check(got, atol=1, rtol=1e-3): pass": "tf32",
            "check(atol=1)  # it was rtol=1e-1": None,
        }.items():
            self.assertEqual(precision_of(source), precision, source)

    def test_a_factor_of_a_tolerance_is_not_taken_for_it(self):
        for source in ("rtol = 1e-2 * sqrt(n)", "scale = data.numel()\nrtol = 0.5 / scale", "rtol = 1e-2\nrtol /= n"):
            self.assertIsNone(precision_of(source), source)

    def test_the_evaluator_says_which_cases_are_ranked(self):
        self.assertTrue(imported(BRANCH.format("time(tests[-1])"), [{"n": 1}])["ranks_last_case"])
        self.assertNotIn("ranks_last_case", imported(BRANCH.format("for test in tests: time(test)"), [{"n": 1}]))

    def test_a_task_of_another_form_is_refused(self):
        self.assertRaisesRegex(
            Refusal, "has no generate_input", imported, "", [{"n": 1}], "def generate_inputs(): pass"
        )

    def test_every_benchmark_stays_a_case(self):
        listed = imported("", [{"n": n, "seed": 1} for n in range(10)])["gpu"]
        self.assertEqual(listed["hidden"] + listed["shapes"], [{"n": n} for n in range(10)])


unittest.main()
