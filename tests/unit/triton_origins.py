"""Whose a Triton kernel is. The test is run in a folder of its own, with ../installed on its PYTHONPATH."""

import unittest
from types import SimpleNamespace

import triton
from kernalinfs_shim import leftovers, triton_origins


class Origins(unittest.TestCase):
    def test_a_kernel_is_known_by_the_file_of_its_source(self):
        self.assertEqual(triton_origins.origin_of("baseline/kernel.py"), ("SUBMISSION", "kernel.py"))
        self.assertEqual(triton_origins.origin_of("<generated>")[0], "SUBMISSION")
        self.assertEqual(triton_origins.origin_of("../installed/fla/chunk.py"), ("LIBRARY", "fla/chunk.py"))
        self.assertEqual(triton_origins.origin_of(str(leftovers.ROOT / "inductor/c.py"))[0], "UNKNOWN")

    def test_the_recorder_is_told_once_when_triton_loads_one(self):
        told, kind = [], triton.compiler.CompiledKernel
        self.assertTrue(callable(kind._init_handles))
        kind._init_handles = lambda kernel: setattr(kernel, "module", 7)
        triton_origins.install(SimpleNamespace(tell_origin=lambda *said: told.append(said)))
        source = triton.compiler.ASTSource(triton.language.standard.cdiv, {"x": "i32", "div": "i32"})
        kernel = SimpleNamespace(module=None, src=source)
        kind._init_handles(kernel)
        kind._init_handles(kernel)
        self.assertEqual([(module, file.split("/")[-1]) for module, _, file in told], [(7, "standard.py")])


unittest.main()
