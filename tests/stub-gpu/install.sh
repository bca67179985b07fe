# shellcheck shell=bash disable=SC2154
# install_stub cuda|hip: builds a stub GPU under $scratch, and makes it the $device of this shell.

install_stub() {
    local from=$root/tests/stub-gpu kit=$scratch/toolkit-$1 library=libcuda.so.1 flags=()
    mkdir -p "$kit"/{bin,lib,llvm/bin,include/hip} "$scratch/faults"
    if [[ $1 == cuda ]]; then
        cp "$from/nvcc" "$kit/bin"
        ln -sf $library "$kit/lib/libcupti.so.13"
        ln -sf $library "$kit/lib/libnvidia-ml.so.1"
        # Each suite has GPUs, and so locks, of its own.
        flags=("$from"/{nvidia-tools,modules,work}.c -DFIRST_UUID="$(basename "$0" | cksum | cut -d' ' -f1)")
        export PATH=$kit/bin:$PATH LD_LIBRARY_PATH=$kit/lib
    else
        cp -r "$from"/{clang++,emulator} "$kit/llvm/bin"
        echo '#define HIP_VERSION_MAJOR 6' >"$kit/include/hip/hip_version.h"
        library=libamdhip64.so.6 flags=(-isystem "$ROCM_PATH/include")
        ln -sf $library "$kit/lib/libhiprtc.so.6"
        export ROCM_PATH=$kit
    fi
    [[ -e $kit/lib/$library ]] ||
        cc -shared -fPIC -D_GNU_SOURCE -DFAULTS="\"$scratch/faults\"" -I"$root" "${flags[@]}" -o "$kit/lib/$library" "$from/$1.c"
    chmod -R a+rX "$kit"
    # shellcheck disable=SC2034
    device=$1
}
