#!/bin/bash
# Suites of problems that are each a reference.py: they are listed at once, and described in the sandbox when first used.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# reference FOLDER: a small problem whose result is always zero, which first runs the code on standard input.
reference() {
    mkdir -p "$1"
    cat - /dev/fd/3 >"$1/reference.py" 3<<END
import torch
size = 64
class Model(torch.nn.Module):
    def forward(self, x):
        return x * 0
def get_inputs():
    return [torch.rand(size)]
END
}

mount_own() {
    require_fuse
    "$kernalinfs" mount mnt --state state --device cpu --problems own --python "$python"
}

test_thousands_are_listed_and_none_is_described_unasked() {
    local folder
    mkdir -p own/p{0001..1100}
    for folder in own/*; do echo 'def (' >"$folder/reference.py"; done
    cp -r "$root/tests/problems/tally" own/z
    mount_own
    mkdir mnt/.views/v{01..30}
    expect "$(json mnt/board.json all.problems views.0.problems) $(ls mnt/p1100/starter)" "1110 1110 kernel.c*"
    ls -lR mnt/p000? >/dev/null
    expect "$(grep -r 'not been described' mnt/p0001)" "*README:pending: *"
    expect "$(cat mnt/board mnt/status | grep -cE 'describing|broken')" 0
    lacks_process 'kernalinfs describe*'

    # A problem that is added now gets the last slot of all.
    cp -r own/z own/added
    eventually test -d mnt/.views/v30/added
    cp "$(starter tally)" mnt/.views/v30/added/submit/
    expect "$(cat mnt/.views/v30/added/verdict)" pass
    cmp "$(starter tally)" mnt/.views/v30/added/runs/1/source/kernel.c
    expect "$(json mnt/board.json views.0.{view,valid,'scores.#',scores.added})" "v30 1 1 $(json mnt/.views/v30/added/result.json score)"
    expect "$(grep -c p0001 mnt/board)" 0
    expect "$("$kernalinfs" report --state state --csv | sed -n 1p | tr , '\n' | grep -c '^p[0-9]')" 1100

    # A fault is found on first use, by a reader or by a save, which is kept.
    require_program "$python"
    expect "$(cat mnt/p0002/problem.h)" '#error "this problem is gone or broken: p0002/reference.py:1: invalid syntax"'
    cp "$(starter tally)" mnt/p0003/submit/
    eventually status_is mnt "*held until their problem is back: the runs of p0003*broken problem p0003/reference.py:1: *"
}

test_a_reference_cannot_pass_itself_off_as_a_problem_in_c() {
    require_torch
    reference own/forger <<END
import os
open("answer.json", "w").write("""$(cat "$root/tests/problems/tally/problem.json")""")
os._exit(0)
END
    refuses 2 "*what was derived from it is refused: it has no 'derived'" evaluate ./own/forger "$(starter tally)" --python "$python"
}

# The reference shortens the limit for itself, and then sleeps through it.
test_the_limit_on_describing_is_one_of_processor_time() {
    require_torch
    reference own/endless <<END
import signal, time
assert 200 < signal.setitimer(signal.ITIMER_PROF, 0.1)[0] <= 300 and not signal.alarm(0)
time.sleep(0.2)
while True: pass
END
    refuses 2 "*reference.py:4: *not described within 300 s of processor time" evaluate ./own/endless "$(starter tally)" --python "$python"
}

test_a_reference_is_described_in_the_sandbox_and_remembered() {
    require_torch
    echo private >private
    reference own/p <<END
import os
data = os.environ["KERNALINFS_DATA"]
assert open(data + "/part/table").read() == "shown"
assert not os.access(data + "/part/table", os.W_OK), "the data can be written"
assert not os.path.exists("$PWD/private") and not os.path.exists("$XDG_CACHE_HOME"), "the host's files show"
END
    mkdir -p own/p/data/part own/linked
    cp -r "$root/tests/problems/tally" own
    printf shown >own/p/data/part/table
    chmod -R a+rwX own/p/data
    touch own/linked/reference.py && ln -s "$PWD" own/linked/data
    expect "$(mount_own 2>&1)" "*linked/data: it must be a folder, and not a link to one"

    # The rejection counts against the version that its save has had described.
    : >mnt/p/submit/empty.c
    cat mnt/p/README >before
    expect "$(cat before mnt/p/verdict) $(json mnt/p/result.json weak)" "# p: *This problem is weak: *zeros*return x ? 0*rejected: * it cannot *zeros*"
    expect "$(cat mnt/p/log)" "*warning: the problem is weak, since it cannot tell a right kernel from zeros*"

    # A new mount knows the version without the description, and takes that from the cache when it is asked for.
    "$kernalinfs" unmount mnt
    mount_own 2>/dev/null
    expect "$(grep '^p ' mnt/board)" "p * rejected * it cannot tell a right kernel from zeros*"
    expect "$(grep -r 'is weak:' mnt/p)" "mnt/p/README:This problem is weak: *"
    cmp before mnt/p/README
    lacks_process 'kernalinfs describe*'
    cp "$(starter tally)" mnt/tally/submit/
    expect "$(cat mnt/tally/verdict) $(json mnt/board.json all.{weak,problems,fast_0} all.sound.problems)" "pass 1 11 0.090909 10"
    holds "($(json mnt/board.json all.sound.mean) * 10 / $(cat mnt/tally/score) - 1) ^ 2 < 1e-5"
    expect "$(cat mnt/board)" "*speedup  weak*mean, sound of all *over all 10,*first attempt 0.100 *"
    expect "$("$kernalinfs" report --state state | xargs)" "* sound_problems sound_mean * 10 0.*"

    # Data of another size needs another description, which ends when its problem goes.
    printf longer >own/p/data/part/table
    eventually status_is mnt '*describing p/reference.py*'
    rm -r own/p
    eventually lacks_process 'kernalinfs describe*'
}

run_tests "$@"
