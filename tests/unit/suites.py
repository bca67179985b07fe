"""What each format's importer makes of small problems, and what it refuses."""

import importlib.util
import json
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import torch
from kernalinfs_shim.program import Instance, Program
from kernalinfs_suites.staging import stage
from kernalinfs_suites.trace.records import records
from kernalinfs_suites.translation import Refusal
from safetensors.torch import save_file

EXAMPLE = Path(__file__).resolve().parent.parent / "references/trace"
MODEL = """import torch
class Model(torch.nn.Module):
    def __init__(self, p):
        super().__init__()
ROWS, p = 4, 0.5
def get_inputs():
    return [torch.rand(ROWS)]
def get_init_inputs():
    return [p]
"""


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content), newline="")


def imported(path):
    """Gives each problem's fault, or else its folder."""
    staging = Path(tempfile.mkdtemp(dir=".", prefix=".")).resolve()
    problems = stage(Path(path), staging)["problems"]
    assert sorted(os.listdir(staging)) == sorted(one["name"] for one in problems if "fault" not in one)
    return {one["name"]: one.get("fault") or staging / one["name"] for one in problems}


def settings(folder):
    return json.loads((folder / "problem.json").read_text())


def instance(folder, index=0, **changed):
    case = settings(folder)["gpu"]["shapes"][index] | changed
    return Instance(Program((folder / "reference.py").read_text()), case, torch.device("cpu"))


def operator(inputs, sources=None, in_trace=False, **changed):
    """Imports a definition with those inputs, and one workload."""
    axes = {"n": {"type": "var"}, "k": {"type": "const", "value": 64}}
    outputs = {"y": {"shape": [], "dtype": "float32"}}
    definition = {
        "name": "op",
        "axes": axes,
        "inputs": inputs,
        "outputs": outputs,
        "reference": "def run(*a): return 1",
    }
    workload = {"uuid": "u", "axes": {"n": 64}, "inputs": sources or {}}
    write("op/definition.json", definition | changed)
    write("op/workload.jsonl", {"definition": "op", "workload": workload} if in_trace else workload)
    return next(iter(imported("op").values()))


def tensor(dtype="float32", shape=("n", "k")):
    return {"shape": shape, "dtype": dtype}


class InFolder(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(tempfile.mkdtemp(dir="."))


class Suites(InFolder):
    def test_names_do_not_collide(self):
        for path in ("level1/1_ReLU.py", "level2/1_ReLU.py", "level2/1-relu.py", "level2/1_relu_2.py"):
            write(f"suite/{path}", MODEL)
        for group in ("pmpp", "pmpp_v2"):
            write(f"suite/{group}/add_py/task.yml", {"lang": "py", "tests": [{"n": 1}]})
            write(f"suite/{group}/add_py/reference.py", "")
        write("suite/script.py", "print(1)")
        names = ["level1-1-relu", "level2-1-relu", "level2-1-relu-2", "level2-1-relu-3", "pmpp-add", "pmpp-v2-add"]
        self.assertEqual(sorted(imported("suite")), names)
        self.assertEqual(list(imported("suite/pmpp/add_py")), ["add"])

    def test_rows_get_the_names_of_their_files(self):
        rows = [{"code": MODEL, "level": 1, "name": name, "problem_id": 7} for name in ("7_Add", "../Sub")]
        write("rows.jsonl", "\ufeff" + "\r\n\r\n".join([*map(json.dumps, rows), '{"code', "{}"]))
        found = imported("rows.jsonl")
        self.assertEqual(list(found), ["level1-7-add", "level1-7-sub", "rows-5", "rows-7"])
        self.assertEqual((found["level1-7-add"] / "reference.py").read_text(), MODEL)
        self.assertIn("rows.jsonl:5: Unterminated string", found["rows-5"])
        self.assertIn("rows.jsonl:7: it has no code", found["rows-7"])

    @unittest.skipUnless(importlib.util.find_spec("pyarrow"), "there is no pyarrow")
    def test_parquet_rows(self):
        import pyarrow.parquet

        os.mkdir("set")
        pyarrow.parquet.write_table(pyarrow.table({"code": [MODEL], "level": [3], "name": ["2_Net"]}), "set/a.parquet")
        write("set/b.parquet", "a pointer")
        found = imported("set")
        self.assertEqual((found["level3-2-net"] / "reference.py").read_text(), MODEL)
        self.assertIn("not a Parquet file", found["b-parquet"])

    def hard(self, shapes):
        write("deck/problems-h100/01_op/reference.py", MODEL)
        write("deck/problems-h100/01_op/problem.yaml", "display_name: An op\n")
        write("deck/problems-h100/01_op/shapes.py", shapes)
        return imported("deck")["deck-01-op"]

    def test_hard_shapes_set_the_variables(self):
        folder = self.hard('open("ran", "w")\nN = 8\nSHAPES = [{"rows": N, "p": 0.9}, {"rows": 3 * N, "p": 0.25}]')
        self.assertEqual([instance(folder, index).init_arguments for index in (0, 1)], [[0.9], [0.25]])
        self.assertEqual(instance(folder, 1).arguments(0)[0].shape, (24,))
        self.assertFalse(os.path.exists("ran"))

    def test_hard_shapes_must_be_written_out(self):
        self.assertIn("shapes.py:1: 'make()' is not plain", self.hard("SHAPES = make()"))
        self.assertIn("shapes.py:2: SHAPES may be changed", self.hard("SHAPES = [{'rows': 1}]\nSHAPES.append({})"))
        self.assertIn("gives 'depth', but reference.py has no such", self.hard("SHAPES = [{'depth': 1}]"))


class MadeUpWorkloads(InFolder):
    def imported(self, inputs, variables, constraints=(), **changed):
        axes = {name: {"type": "var"} for name in variables}
        axes |= {"k": {"type": "const", "value": 64}, "page_size": {"type": "const", "value": 16}}
        definition = {"name": "op", "axes": axes, "inputs": inputs, "outputs": {"y": tensor(shape=[])}}
        definition |= {"constraints": constraints, "reference": "def run(*a): return 1"}
        write("set/definitions/kind/op.json", definition | changed)
        return next(iter(imported("set").values()))

    def test_plain_tensors_get_three_sizes_and_no_records(self):
        folder = self.imported({"x": tensor(), "w": tensor(shape=["k", "m"])}, ["n", "m"])
        self.assertEqual(settings(folder)["gpu"]["shapes"], [{"n": n, "m": 1024} for n in (1, 100, 4096)])
        self.assertEqual([one.shape for one in instance(folder, 1).arguments(0)], [(100, 64), (64, 1024)])
        self.assertIn("are made up", (folder / "statement.md").read_text())
        self.assertRaisesRegex(Refusal, "were made up", records, folder, {"verdict": "pass"}, "mine", 0)

    def test_a_paged_batch_is_valid_in_every_draw(self):
        inputs = {"kv_indptr": tensor("int32", ["ends"]), "qo_indptr": tensor("int32", ["ends"])}
        inputs |= {"kv_indices": tensor("int32", ["used"]), "kv_last_page_len": tensor("int32", ["batch"])}
        inputs |= {"cache": tensor(shape=["pages", "page_size", "k"]), "q": tensor(), "sm_scale": tensor(shape=None)}
        totals = ["n == qo_indptr[-1].item()", "used == kv_indptr[-1].item()"]
        folder = self.imported(inputs, ["ends", "n", "used", "pages", "batch"], totals)
        tightest = {"batch": 3, "n": 40, "used": 8, "pages": 8}
        for made in (instance(folder), instance(folder, 2), instance(folder, **tightest)):
            for seed in range(20):
                kv_offsets, offsets, pages, last, cache, q, _ = made.arguments(seed)
                self.assertEqual((offsets[0], offsets[-1], kv_offsets[0], kv_offsets[-1]), (0, len(q), 0, len(pages)))
                keys = 16 * (kv_offsets.diff() - 1) + last
                self.assertTrue(offsets.diff().min() >= 1 and (keys >= offsets.diff()).all() and last.max() <= 16)
                self.assertTrue(pages.unique().shape == pages.shape and 0 <= pages.min() <= pages.max() < len(cache))
        drawn = [instance(folder, 2).arguments(seed)[:4] for seed in (0, 1)]
        self.assertFalse(any(map(torch.equal, *drawn)))
        self.assertRaisesRegex(
            ValueError, "constraint used >=", instance(folder, **tightest | {"used": 7}).arguments, 0
        )

    def test_a_scale_and_the_delta_rules_keys_keep_results_in_range(self):
        folder = self.imported({"k": tensor(), "scale": tensor(shape=None)}, ["n"], op_type="gdn")
        keys, scale = instance(folder, 1).arguments(0)
        self.assertTrue(scale == 1 / 8 and torch.allclose(keys.norm(dim=1), torch.ones(100)))

    def test_what_cannot_be_made_up_is_named(self):
        for name, given in (
            ("ids", tensor("int32")),
            ("top", tensor("int32", None)),
            ("indptr", tensor("int32", ["n"])),
        ):
            self.assertRegex(self.imported({name: given}, ["n"]), f"no op.jsonl .* the values that '{name}' may have")
        self.assertIn("break the constraint n % 8 == 0", self.imported({"x": tensor()}, ["n"], ["n % 8 == 0"]))
        self.assertIn("not plain arithmetic", self.imported({"x": tensor(shape=["open('ran')"])}, ["n"]))


class Definitions(InFolder):
    def example(self):
        shutil.copytree(EXAMPLE, "op")
        os.mkdir("op/blob")
        save_file({"chosen": torch.tensor([6, 0, 3, 3], dtype=torch.int32)}, "op/blob/chosen.safetensors")
        return imported("op")["pick-rows"]

    def test_workloads_become_cases(self):
        folder = self.example()
        os.environ["KERNALINFS_DATA"] = str(folder / "data")
        table, chosen, scale, bias = arguments = instance(folder).arguments(0)
        self.assertEqual((table.shape, chosen.tolist(), repr(scale), bias), ((7, 6), [6, 0, 3, 3], "2.0", None))
        self.assertTrue(torch.equal(instance(folder).operator(*arguments), 2 * table[[6, 0, 3, 3]]))
        self.assertEqual(instance(folder, 1).arguments(0)[3].shape, (6,))
        self.assertRaisesRegex(ValueError, "constraint picks <= rows", instance(folder, rows=3).arguments, 0)
        self.assertEqual(settings(folder)["cpu"], settings(folder)["gpu"])

    def test_a_trace_set_saved_on_windows_gives_the_same_problem(self):
        plain = self.example()
        write(
            "set/definitions/gather/pick_rows.json",
            "\ufeff" + Path("op/definition.json").read_text().replace("\n", "\r\n"),
        )
        write(
            "set/workloads/gather/pick_rows.jsonl",
            "\ufeff" + Path("op/workload.jsonl").read_text().replace("\n", "\r\n\r\n"),
        )
        shutil.move("op/blob", "set")
        other = imported("set")["pick-rows"]
        for name in ("reference.py", "problem.json", "statement.md", "origin.json"):
            self.assertEqual((other / name).read_bytes(), (plain / name).read_bytes())

    def test_what_is_missing_is_named(self):
        self.example()
        blob = "op/blob/chosen.safetensors"
        for damage, cause in (
            (lambda: save_file({"chosen": torch.zeros(5)}, blob), "is F32 [5], but should be I32 [4]"),
            (lambda: save_file({"other": torch.zeros(5)}, blob), "cannot read 'chosen' from"),
            (lambda: write(blob, "version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
            (lambda: os.remove(blob), "workload.jsonl:1: the blob 'blob/chosen.safetensors' is missing"),
            (lambda: write("op/workload.jsonl", {"uuid": "u", "axes": {"rows": 1}}), "'axes' needs 'picks'"),
            (lambda: write("op/workload.jsonl", "\n"), "it has no workloads"),
            (lambda: os.remove("op/workload.jsonl"), "it has no workloads"),
        ):
            damage()
            self.assertIn(cause, imported("op")["pick-rows"])

    def test_inputs_reach_the_reference_by_name_only_if_it_has_all_their_names(self):
        for reference in ("def run(b, a): return a - b", "def run(b, c): return b - c"):
            problem = instance(operator({"a": tensor(), "b": tensor()}, reference=reference))
            self.assertEqual(problem.operator(5, 3), 2, reference)

    def test_each_suite_draws_in_its_own_way(self):
        inputs = {name: tensor() for name in ("q_norm_weight", "up_proj", "rstd", "attention_mask", "cos", "A_log")}
        inputs |= {"x": tensor("float8_e4m3fn"), "packed": tensor("float4_e2m1"), "ids": tensor("int16")}
        ones, weight, positive, mask, cosine, decay, small, packed, ids = instance(operator(inputs)).arguments(0)
        self.assertTrue((ones == 1).all() and positive.min() >= 0.1 and cosine.abs().max() <= 1 and decay.max() <= -1)
        self.assertAlmostEqual(weight.std().item(), 1 / 8, delta=0.01)
        self.assertTrue(torch.equal(mask < -1e38, torch.ones(64, 64).triu(1).bool()))
        self.assertEqual((small.float().max(), packed.dtype, packed.shape), (2, torch.float4_e2m1fn_x2, (64, 32)))
        self.assertTrue(-1024 <= ids.min() < -900 and 900 < ids.max() < 1024)
        for plain in instance(operator(inputs, in_trace=True)).arguments(0)[:6]:
            self.assertAlmostEqual(plain.std().item(), 1, delta=0.1)

    def test_fp4_is_packed_low_half_first(self):
        pack = instance(operator({"x": tensor("float4_e2m1")})).module._packed_fp4
        self.assertEqual(pack(torch.tensor([0.4, -6.5, 2.9, 0.1])).view(torch.uint8).tolist(), [0xF1, 0x05])

    def test_a_generator_may_be_named_get_inputs(self):
        code = "import torch\ndef run(x, s): return x.sum().item()\n"
        code += "def get_inputs(given, device): return {'x': torch.full([given['n']], given['k'] * given['s'])}"
        inputs = {"x": tensor(shape=["n"]), "s": tensor(shape=None)}
        sources = {"x": {"type": "custom"}, "s": {"type": "scalar", "value": 0.5}}
        made = instance(operator(inputs, sources, reference=code, custom_inputs_entrypoint="get_inputs"), n=3)
        self.assertTrue(torch.equal(made.operator(*made.arguments(0)), torch.tensor(96.0)))

    def test_text_never_becomes_code(self):
        call = "open('ran', 'w')"
        self.assertIn("not plain arithmetic", operator({"x": tensor(shape=[call])}))
        self.assertIn("cannot be the name", operator({f"x={call}": tensor()}))
        self.assertIn("not plain arithmetic", operator({}, axes={"n": {"type": "expr", "expression": call}}))
        self.assertIn("too large", operator({}, axes={"n": {"type": "expr", "expression": "9 ** 9 ** 9"}}))
        self.assertIn("depend on each other", operator({}, axes={"n": {"type": "expr", "expression": "n"}}))
        self.assertIn("defines no function", operator({}, custom_inputs_entrypoint=call))
        constraints = [f"n > 0 or {call}", f'n > 0 # """\');{call}']
        instance(operator({"x": tensor()}, constraints=constraints, description=f'"""\n{call}')).arguments(0)
        self.assertFalse(os.path.exists("ran"))

    def test_the_tolerance_only_loosens_the_bounds(self):
        self.assertEqual(settings(operator({"x": tensor()}))["precision"], "bf16")
        self.assertNotIn("precision", settings(operator({"x": tensor("float8_e4m3fn")})))

    def test_records_say_only_what_was_measured(self):
        folder = operator({"x": tensor()}, {"x": {"type": "custom"}}, custom_inputs_entrypoint="run")
        result = {"verdict": "pass", "reason": "", "mode": "full", "device": "d", "baseline": {"file": "reference.py"}}
        shapes = [{"case": {"n": n, "workload": "u"}, "median_ns": 2e6, "baseline_ns": 6e6} for n in (64, 8)]
        whole, reduced = records(folder, result | {"shapes": shapes}, "mine", 0)
        self.assertEqual(whole["workload"], {"uuid": "u", "axes": {"n": 64}, "inputs": {}})
        self.assertEqual(list(whole["evaluation"]["performance"].values()), [2, 6, 3])
        self.assertEqual(reduced["workload"]["axes"], {"n": 8})
        self.assertNotEqual(reduced["workload"]["uuid"], "u")
        crashed = records(folder, result | {"verdict": "crash"}, "mine", 0)[0]["evaluation"]
        self.assertEqual(
            [crashed[key] for key in ("status", "correctness", "performance")], ["RUNTIME_ERROR", None, None]
        )
        self.assertRaisesRegex(Refusal, "needs times", records, folder, result | {"shapes": []}, "mine", 0)
        self.assertRaisesRegex(Refusal, "says nothing", records, folder, result | {"verdict": "error"}, "mine", 0)


unittest.main()
