#!/bin/bash
# A GPU's faults, played by a stub driver. None is ever the submission's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/stub-gpu/cuda.sh
. "$root/tests/stub-gpu/cuda.sh"

status_has() {
    # shellcheck disable=SC2053
    [[ $(cat mnt/status) == *$1* ]]
}

# holds_the_queue FAULT REASON: a save waits out the fault, and then passes.
holds_the_queue() {
    touch "faults/$1"
    cp "$kernel" mnt/.views/a/tally/submit/test/
    expect "$(cat mnt/.views/a/tally/verdict)" "pending: run: *The queue is held*$2*"
    expect "$(cat mnt/status)" "*queued: 1, held*device cuda:0: withdrawn: *$2*"
    expect "$(cat mnt/.views/a/status)" "*withdrawn: *$2*"
    rm "faults/$1"
    eventually status_has "queued: 0"
    expect "$(cat mnt/.views/a/tally/verdict)" pass
}

test_a_faulty_gpu_holds_the_queue_until_it_is_back() {
    prepare
    mount_here "${options[@]}"
    mkdir mnt/.views/a
    holds_the_queue vanished "unknown error*nvidia-smi --gpu-reset"
    holds_the_queue exclusive "exclusive-process*nvidia-smi -i GPU-* -c DEFAULT"
    holds_the_queue full "too little free memory: nvidia-smi"
    expect "$(wc -l <mnt/runs.jsonl)" 3
}

test_a_hung_gpu_holds_the_queue() {
    prepare
    evaluate tally "$kernel" "${options[@]}" --mode test >/dev/null # so that nothing is left to build
    mount_here "${options[@]}" --limit silence=3
    mkdir mnt/.views/a
    holds_the_queue hung "does not answer: reset it"
}

test_a_verdict_that_the_log_shows_cannot_be_cancelled_for_free() {
    local tally=mnt/.views/a/tally
    prepare
    mount_here "${options[@]}"
    mkdir mnt/.views/a
    echo 'max_runs = 1' >mnt/.views/a.conf
    touch faults/slow-to-leave
    cp "$kernel" $tally/submit/test/
    eventually test -e faults/leaving
    expect "$(cat $tally/runs/1/log)" "*verdict: pass*"
    echo cancel | dd of=$tally/ctl oflag=nonblock status=none
    cp "$kernel" $tally/submit/test/
    rm faults/leaving
    expect "$(cat $tally/runs/{1,2}/verdict)" "pass?rejected: *no runs left*"
}

test_the_other_gpu_takes_over() {
    prepare
    touch faults/two
    mount_here "${options[@]}"
    touch faults/first-vanished
    cp "$kernel" mnt/tally/submit/test/
    expect "$(cat mnt/tally/verdict)" pass
    eventually status_has "queued: 0?device cuda:0: withdrawn*device cuda:1: idle"
}

test_a_crash_is_blamed_only_on_a_working_gpu() {
    prepare
    doing 'abort();' >abort.cu
    refuses 1 "*verdict: crash: run: *SIGABRT*" evaluate tally abort.cu "${options[@]}" --mode test

    # The GPU vanishes while the kernel hangs on it, which the judge's own calls do not get to see.
    doing 'pause();' >hang.cu
    evaluate tally hang.cu "${options[@]}" --mode test --limit first-call=2 >log &
    eventually grep -q "build: done" log
    eventually runner_is_paused $!
    touch faults/vanished
    wait $! || echo "exit $?" >>log
    expect "$(cat log)" "*failed (timeout), but so did the device*verdict: error: run: *unknown error*exit 75"
}

runner_is_paused() {
    local pid
    for pid in $(descendants "$1"); do
        [[ $(cat "/proc/$pid/comm" "/proc/$pid/stat" 2>/dev/null) != runner*") S "* ]] || return 0
    done
    return 1
}

test_memory_that_others_hold_is_not_the_kernels_fault() {
    prepare
    { cat "$kernel" && echo 'int cudaGetLastError(void) { return 2; }' &&
        printf 'const char *cudaGetError%s(int e) { return "out of memory"; }\n' Name String; } >greedy.cu
    refuses 1 "*verdict: crash: run: *out of memory*; the judge itself held * of the GPU's 81920 MiB*" evaluate tally greedy.cu "${options[@]}" --mode test
    touch faults/crowded
    refuses 75 "*verdict: error: run: other processes held 71680 MiB*--device*" evaluate tally greedy.cu "${options[@]}" --mode test
    touch faults/nearly-full
    mount_here "${options[@]}"
    cp "$kernel" mnt/tally/submit/
    expect "$(cat mnt/tally/verdict) $(json mnt/tally/result.json judged)" "error: run: cannot share *too little free memory* 0"
}

test_another_users_load_spoils_no_score() {
    prepare
    mount_here "${options[@]}"
    touch faults/busy
    cp "$kernel" mnt/tally/submit/
    expect "$(cat mnt/tally/verdict mnt/tally/score)" "pending: *another process is keeping the GPU busy*--device?0"
    refuses 75 "*error: run: another process is keeping the GPU busy*" evaluate tally "$kernel" "${options[@]}"
    evaluate tally "$kernel" "${options[@]}" --mode test
}

test_a_host_that_cannot_judge_is_named_with_its_remedy() {
    local fault remedy
    prepare
    while read -r fault remedy; do
        touch "faults/$fault"
        refuses 75 "*verdict: error: run: *$remedy*" "$kernalinfs" eval tally "$kernel" "${options[@]}"
        refuses 1 "*$remedy*" "$kernalinfs" mount mnt --state state "${options[@]}"
        refuses 1 "*missing  cuda *${remedy%\**}*" "$kernalinfs" doctor --device cuda
        rm "faults/$fault"
    done <<'END'
old-driver toolkit is CUDA 13, but the driver runs only up to CUDA 12: update the driver
mismatched-module library and kernel module match*--device cpu
exclusive -c DEFAULT
vanished --gpu-reset*--device cpu
END
    touch faults/absent
    "$kernalinfs" mount mnt --state state
    expect "$(cat mnt/status)" "*device cpu: idle"
}

run_tests "$@"
