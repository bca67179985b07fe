"""The kernel languages that the judge knows, one row each. It imports nothing that is slow, since the probe reads it.

A package that has no row still works. It then compiles in the measured runner, and its errors count as crashes.
"""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    package: str  # as pip names its folder of metadata
    needs: str = ""  # a folder of that package which only some releases have
    errors: tuple[str, ...] = ()  # classes of exceptions that mean that a kernel did not compile
    compilers: tuple[str, ...] = ()  # modules or functions in which any exception means that
    hook: tuple[str, str] | None = None  # a module of its own, and the shim's module that hooks its compiler
    cache: str = ""  # the variable that names its own cache, which then goes from a rehearsal to the measured runner
    environment: tuple[str, ...] = ()  # NAME=VALUE


# Gluon and Helion compile through Triton, whose hooks are installed ahead of any job.
LANGUAGES = (
    Language("Triton", "triton", errors=("CompilationError", "PTXASError", "OutOfResources"), cache="TRITON_CACHE_DIR"),
    Language("Gluon", "triton", needs="triton/experimental/gluon"),
    Language(
        "Helion",
        "helion",
        compilers=("helion._compiler",),
        errors=("helion.exc.Base",),
        environment=("HELION_AUTOTUNE_EFFORT=none",),  # Its search takes many minutes for each shape.
    ),
    Language(
        "CuTe DSL",
        "nvidia_cutlass_dsl",
        errors=("DSLUserCodeError", "CompilerDiagnosticError"),
        compilers=("cutlass.base_dsl.dsl.generate_original_ir", "cutlass.base_dsl.ast_preprocessor"),
        hook=("cutlass.base_dsl.compiler", "cute_builds"),
    ),
    Language(
        "TileLang",
        "tilelang",
        compilers=("tilelang.language", "tilelang.engine", "tilelang.jit.compile"),
        hook=("tilelang.contrib.nvcc", "tilelang_builds"),
        cache="TILELANG_CACHE_DIR",
        environment=("TILELANG_PRINT_ON_COMPILATION=0", "TILELANG_AUTO_TUNING_DISABLE_CACHE=1"),
    ),
    Language(
        "cuTile", "cuda_tile", errors=("TileError",), compilers=("cuda.tile._compile",), cache="CUDA_TILE_CACHE_DIR"
    ),
)
