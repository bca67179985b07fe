#include "engine/sandbox/filter.h"

#include "engine/base/file.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define REFUSE SCMP_ACT_ERRNO(EPERM)
#define HAS_BITS(argument, mask, bits)                                                                       \
    &(struct scmp_arg_cmp) {                                                                                 \
        argument, SCMP_CMP_MASKED_EQ, mask, bits                                                             \
    }

struct filter {
    scmp_filter_ctx context;
    int status;
};

// A call that this libseccomp does not know by name is passed over.
static void add(struct filter *filter, uint32_t action, const char *call, const struct scmp_arg_cmp *when) {
    int number = seccomp_syscall_resolve_name(call);
    if (!filter->status && number != __NR_SCMP_ERROR)
        filter->status = seccomp_rule_add_array(filter->context, action, number, when ? 1 : 0, when);
}

static struct filter begin(void) {
    struct filter filter = {seccomp_init(SCMP_ACT_ALLOW), 0};
    filter.status = filter.context
                        ? seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS)
                        : -ENOMEM;
    return filter;
}

static int compile(struct filter *filter, struct error *error) {
    int fd = filter->status ? filter->status : file_in_memory("", 0);
    int status = fd < 0 ? fd : seccomp_export_bpf(filter->context, fd);
    seccomp_release(filter->context);
    if (status) {
        close_scoped(&fd);
        return FAIL(error, "cannot make the seccomp filter: %s", strerror(-status));
    }
    lseek(fd, 0, SEEK_SET);
    return fd;
}

int filter_for_sandbox(bool keeps_cores, struct error *error) {
    // clang-format off
    static const char *const refused[] = {
        "ptrace", "process_vm_readv", "process_vm_writev", "process_madvise", "pidfd_getfd", "kcmp",
        "unshare", "setns", "chroot", "pivot_root", "mount", "umount2", "move_mount", "open_tree", "fsopen",
        "fsconfig", "fsmount", "fspick", "mount_setattr", "open_by_handle_at", "name_to_handle_at",
        "bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "io_uring_enter", "io_uring_register",
        "io_setup", "keyctl", "add_key", "request_key", "syslog", "fanotify_init", "modify_ldt",
        "shmget", "msgget", "semget", "mq_open", "memfd_secret", "vmsplice",
        "kexec_load", "kexec_file_load", "init_module", "finit_module", "delete_module", "reboot", "swapon",
        "swapoff", "acct", "quotactl", "iopl", "ioperm", "settimeofday", "clock_settime", "clock_adjtime",
    };
    // clang-format on
    struct filter filter = begin();
    for (size_t i = 0; i < COUNT(refused); i++)
        add(&filter, REFUSE, refused[i], NULL);
    // A filter cannot read the flags of clone3. Told that it is missing, libc uses clone.
    add(&filter, SCMP_ACT_ERRNO(ENOSYS), "clone3", NULL);
    add(&filter, REFUSE, "clone", HAS_BITS(0, CLONE_NEWUSER, CLONE_NEWUSER));
    add(&filter, REFUSE, "socket", &(struct scmp_arg_cmp){0, SCMP_CMP_NE, AF_UNIX, 0});
    add(&filter, REFUSE, "ioctl", HAS_BITS(1, UINT32_MAX, TIOCSTI));
    if (keeps_cores)
        add(&filter, REFUSE, "sched_setaffinity", NULL);
    return compile(&filter, error);
}

int filter_for_runner(bool gpu, bool forks, struct error *error) {
    static const char *const fatal[] = {"fork", "vfork", "execve", "execveat"};
    struct filter filter = begin();
    for (size_t i = 0; !forks && i < COUNT(fatal); i++)
        add(&filter, SCMP_ACT_KILL_PROCESS, fatal[i], NULL);
    if (!forks)
        add(&filter, SCMP_ACT_KILL_PROCESS, "clone", HAS_BITS(0, CLONE_THREAD, 0));
    // Shared memory can be held without being mapped, where the watchdog does not see it. A GPU's driver
    // needs shared mappings, and so do the compilers.
    add(&filter, SCMP_ACT_ERRNO(ENOSYS), "memfd_create", NULL);
    if (!gpu && !forks)
        add(&filter, REFUSE, "mmap", HAS_BITS(3, MAP_SHARED, MAP_SHARED));
    return compile(&filter, error);
}
