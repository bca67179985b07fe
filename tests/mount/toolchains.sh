#!/bin/bash
# What kernels are built with: flags, headers, the shell's search paths and the kernel languages.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

require_package() {
    require_torch
    "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$1" ||
        skip "there is no $1: scripts/setup --languages installs it"
}

require_nvidia() {
    [[ $device == cuda* ]] || skip "this needs an NVIDIA GPU"
}

# needing MACRO: a kernel that builds only if that is 7.
needing() {
    printf '#if %s != 7\n#error it is not seven\n#endif\n' "$1"
    cat "$(starter tally)"
}

test_a_kernel_may_ask_for_flags_from_a_list() {
    local submit=mnt/tally/submit/test/k.$suffix
    mount_here
    expect "$(cat mnt/tally/README)" "*#pragma kernalinfs flags*-DNAME*"
    { printf '\xef\xbb\xbf # pragma kernalinfs flags "-O2 -DASKED=7" // as an editor on Windows saves it\r\n' && needing ASKED; } >"$submit"
    expect "$(cat mnt/tally/verdict)" pass
    for flag in -fplugin=./k.so '-DA=1;id' -I/ -Wl,-lm; do
        { printf '\n#pragma kernalinfs flags -O2 %s\n' "$flag" && needing 7; } >"$submit"
        expect "$(cat mnt/tally/verdict)" "compile-error: build: k.$suffix:2: the flag '$flag' is not allowed; these are: -O0*"
    done
}

test_headers_of_the_host_are_offered_and_no_old_build_outlives_an_edit() {
    mkdir -p 'the headers/kittens'
    echo '#define OFFERED 7' >'the headers/kittens/tile.h'
    { echo '#include <kittens/tile.h>' && needing OFFERED; } >"k.$suffix"
    refuses 2 "*--include: 'k.$suffix' is not a folder" evaluate tally "k.$suffix" --include "k.$suffix"
    mount_here --include 'the headers'
    expect "$(cat mnt/tally/README)" "*also include these headers*kittens.*"
    cp "k.$suffix" mnt/tally/submit/test/
    expect "$(cat mnt/tally/verdict)" pass
    echo '#define OFFERED 8' >'the headers/kittens/tile.h'
    cp "k.$suffix" mnt/tally/submit/test/
    expect "$(cat mnt/tally/verdict)" "compile-error: *it is not seven*"
}

test_python_builds_with_the_search_paths_of_the_shell() {
    require_torch
    mkdir include lib offered wrappers
    printf '#!/bin/sh\nexec cc "$@"\n' >wrappers/cc && chmod +x wrappers/cc
    ln -s ../wrappers/cc lib/linked-cc # The link's own folder is shown, but not that of its target.
    echo 'int installed(void);' >include/installed.h
    echo '#define OFFERED 2' >offered/offered.h
    echo 'int installed(void) { return 40; }' | cc -shared -fPIC -x c - -o lib/libinstalled.so
    chmod -R a+rX .
    cat - "$root/tests/problems/tally/starter/kernel.py" >k.py <<'END'
import ctypes, subprocess
source = b"#include <installed.h>\n#include <offered.h>\nint answer(void) { return installed() + OFFERED; }"
subprocess.run("$CC -shared -fPIC -x c - -linstalled -o built.so", shell=True, input=source, check=True)
print("the answer is", ctypes.CDLL("./built.so").answer())
END
    export CC=$PWD/lib/linked-cc C_INCLUDE_PATH=$PWD/include LIBRARY_PATH=$PWD/lib LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH:-}
    expect "$(CPATH=offered "$python" k.py)" "the answer is 42"
    expect "$(evaluate tally k.py --mode test --python "$python" --include offered)" "*verdict: pass*kernel| the answer is 42"
}

test_gluon_is_built_apart_and_an_error_names_the_line_inside_a_kernel() {
    require_package triton
    {
        [[ $device != cpu ]] || cat "$root/tests/stub-gpu/triton_driver.py"
        sed '/^def solve/,$d' "$root/problems/softmax/examples/languages/gluon_layouts.py"
        cat <<'END'
import triton
@triton.jit
def inner(x):
    return x + nobody
@triton.jit
def outer(x):
    inner(x)
def solve(p):
    softmax_rows[(1,)](p.x, p.x, 0, 1024, num_warps=4)
    outer[(1,)](p.x)
END
    } >k.py
    expect "$(evaluate tally k.py --mode benchmark --python "$python")" \
        "*rehearsal: done*; [1-9] built*verdict: compile-error: build: k.py:$(grep -n nobody k.py | cut -d: -f1): *nobody is not defined*"
}

# On the CPU it is only compiled, and PyTorch does the work.
test_cute_dsl_is_built_apart_and_kept_and_an_error_names_its_line() {
    require_package cutlass
    mount_here --python "$python"
    expect "$(cat mnt/tally/README)" "*This mount has *CuTe DSL [0-9]*"
    {
        [[ $device != cpu ]] || echo 'import os; os.environ["CUTE_DSL_ARCH"] = "sm_90a"'
        sed '/^def solve/,$d' "$root/problems/softmax/examples/languages/cute_dsl.py"
        sed 's/^def solve.*/&\n    compiled()/' "$root/tests/problems/tally/starter/kernel.py"
    } >k.py
    cp k.py mnt/tally/submit/benchmark/
    expect "$(cat mnt/tally/{verdict,log}) $(grep -c foresaw mnt/tally/log)" "pass*; 1 built, 0 from the cache* 0"
    { echo '# A line that moves all the others.' && cat k.py; } >mnt/tally/submit/benchmark/k.py
    expect "$(cat mnt/tally/{verdict,log})" "pass*; 0 built, 1 from the cache*"
    sed 's/-cutlass.Float32.inf/nobody/' k.py >mnt/tally/submit/benchmark/k.py
    expect "$(cat mnt/tally/verdict)" "compile-error: build: k.py:$(grep -n Float32.inf k.py | cut -d: -f1): *nobody*"
}

# Likewise.
test_cutile_compiles_in_the_rehearsal_alone_and_an_error_names_its_line() {
    require_package cuda.tile
    {
        sed '/^def solve/,$d' "$root/problems/softmax/examples/languages/cu_tile.py"
        cat <<'END'
import io
from cuda.tile import _compile, compilation
compile_cubin = _compile.compile_cubin
_compile.compile_cubin = lambda *given, **named: print("compiled with the device held") or compile_cubin(*given, **named)
matrix = compilation.ArrayConstraint(ct.float32, 2, index_dtype=ct.int32, stride_lower_bound_incl=0, alias_groups=(),
                                     may_alias_internally=False)
signature = compilation.KernelSignature([matrix, matrix], compilation.CallingConvention.cutile_python_v1())
compilation.export_kernel(softmax_rows, [signature], io.BytesIO(), gpu_code="sm_90", output_format="cubin")
END
        cat "$root/tests/problems/tally/starter/kernel.py"
    } >k.py
    evaluate tally k.py --mode benchmark --python "$python" >log || cat log
    expect "$(cat log) $(grep -c 'device held' log)" "*rehearsal: done*verdict: pass* 0"
    sed -i 's/-math.inf/nobody/' k.py
    expect "$(evaluate tally k.py --mode benchmark --python "$python")" \
        "*verdict: compile-error: build: k.py:$(grep -n nobody k.py | cut -d: -f1): *nobody*"
}

test_an_extension_links_what_it_does_in_a_shell() {
    local in_a_shell
    require_nvidia
    require_torch
    TORCH_EXTENSIONS_DIR=$PWD "$python" "$root/tests/gpu/linking.py" >shell.txt &
    evaluate spin "$root/tests/gpu/linking.py" --mode test --python "$python" >log || cat log
    wait $!
    in_a_shell=$(grep '^versions: [1-9]' shell.txt)
    expect "$(cat log)" "*verdict: pass*kernel| $in_a_shell"
}

# has_a_device_time PACKAGE PROBLEM SOLUTION [OPTION]...
has_a_device_time() {
    require_nvidia
    require_package "$1"
    evaluate "$2" "$3" --python "$python" --json "${@:4}" >result.json || cat result.json
    expect "$(json result.json verdict clock)" "pass device"
}

test_a_call_of_cublas_has_a_tape() {
    has_a_device_time torch fp8-gemm "$root/tests/gpu/cublas-fp8.py" --mode benchmark
}

test_the_cutlass_example() {
    has_a_device_time cutlass_library fp8-gemm "$root/problems/fp8-gemm/examples/cutlass"
}

test_the_cute_dsl_example() {
    has_a_device_time cutlass softmax "$root/problems/softmax/examples/languages/cute_dsl.py"
}

test_the_tilelang_example() {
    has_a_device_time tilelang softmax "$root/problems/softmax/examples/languages/tile_lang.py"
}

test_the_helion_example() {
    has_a_device_time helion softmax "$root/problems/softmax/examples/languages/helion_tiles.py"
}

test_the_cutile_example() {
    has_a_device_time cuda.tile softmax "$root/problems/softmax/examples/languages/cu_tile.py"
}

test_the_gluon_example() {
    has_a_device_time triton softmax "$root/problems/softmax/examples/languages/gluon_layouts.py"
}

run_tests "$@"
