#include "server/toolchains/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- Files ---- */

#ifndef LANDLOCK_ACCESS_FS_TRUNCATE
#define LANDLOCK_ACCESS_FS_TRUNCATE (1ULL << 14)
#endif
#define ACCESS(name) LANDLOCK_ACCESS_FS_##name
#define TO_RUN (ACCESS(READ_FILE) | ACCESS(EXECUTE))
#define TO_CHANGE (ACCESS(READ_FILE) | ACCESS(WRITE_FILE) | ACCESS(TRUNCATE))
#define TO_KEEP_FILES_IN                                                                                               \
    (TO_CHANGE | ACCESS(READ_DIR) | ACCESS(MAKE_REG) | ACCESS(MAKE_DIR) | ACCESS(REMOVE_FILE) | ACCESS(REMOVE_DIR) |   \
     ACCESS(REFER))

static long landlock_version(void) {
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

const char *confinement_obstacle(void) {
    if (landlock_version() < 1) return "it offers no Landlock (Linux 5.13, with landlock among its security modules)";
    /* A kernel that has filters finds fault with the address. */
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) != 0 && errno == EFAULT ? NULL
                                                                                    : "it offers no seccomp filters";
}

static bool allow_path(int ruleset, const char *path, uint64_t access) {
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0) return errno == ENOENT; /* the tool will say so, if it minds */
    bool is_added = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    disk_close(rule.parent_fd);
    return is_added;
}

static bool make_ruleset(Confinement *confinement, const ToolFiles *files, const char *scratch) {
    /* Versions 2 and 3 each added one right. The filter covers those that an older kernel lacks, and all later ones. */
    long version = landlock_version();
    uint64_t known = ((version >= 3 ? ACCESS(TRUNCATE) : version == 2 ? ACCESS(REFER) : ACCESS(MAKE_SYM)) << 1) - 1;
    int ruleset = confinement->ruleset = (int)syscall(SYS_landlock_create_ruleset, &known, sizeof known, 0);
    if (ruleset < 0) return false;
    for (size_t index = 0; index < files->count; index++) {
        const ToolFile *file = &files->items[index];
        if (!file->is_in_folder && !allow_path(ruleset, file->path, TO_RUN | (file->is_folder ? ACCESS(READ_DIR) : 0)))
            return false;
    }
    return allow_path(ruleset, "/etc/ld.so.cache", ACCESS(READ_FILE)) &&
           allow_path(ruleset, "/dev/urandom", ACCESS(READ_FILE)) &&
           allow_path(ruleset, "/dev/null", TO_CHANGE & known) &&
           allow_path(ruleset, scratch, TO_KEEP_FILES_IN & known);
}

/* ---- System calls ---- */

/* None of these reaches a socket or another process, or changes a file but through Landlock. */
static const char harmless_calls[] =
    "read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2 ftruncate fsync "
    "fdatasync fadvise64 stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 "
    "mmap munmap mremap mprotect madvise brk futex set_robust_list set_tid_address rseq arch_prctl "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall poll ppoll select pselect6 "
    "getpid gettid getppid getpgrp getuid geteuid getgid getegid getrlimit getrusage times sysinfo uname getrandom "
    "getcpu sched_yield sched_getaffinity clock_gettime clock_getres gettimeofday time nanosleep clock_nanosleep "
    "execve wait4 waitid exit exit_group";

/* Stands for the process's id, which confinement_enter puts in its place. */
enum { OWN_PROCESS = 0x7E57AB1E };
#define ANY_BITS UINT64_MAX
#define NEW_NAMESPACES                                                                                                 \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

/* Each is allowed if its argument, under the mask, has the value. */
static const struct {
    const char *name;
    unsigned argument;
    uint64_t mask, value;
    bool starts_process;
} conditional_calls[] = {
    /* Before version 3, Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read. */
    {"open", 1, O_TRUNC, 0},
    {"open", 1, O_ACCMODE, O_WRONLY},
    {"open", 1, O_ACCMODE, O_RDWR},
    {"openat", 2, O_TRUNC, 0},
    {"openat", 2, O_ACCMODE, O_WRONLY},
    {"openat", 2, O_ACCMODE, O_RDWR},
    /* Not F_SETOWN, which has signals sent, nor locks and leases, which hold others up. */
    {"fcntl", 1, ANY_BITS, F_DUPFD},
    {"fcntl", 1, ANY_BITS, F_DUPFD_CLOEXEC},
    {"fcntl", 1, ANY_BITS, F_GETFD},
    {"fcntl", 1, ANY_BITS, F_SETFD},
    {"fcntl", 1, ANY_BITS, F_GETFL},
    {"fcntl", 1, ANY_BITS, F_SETFL},
    {"ioctl", 1, ANY_BITS, TCGETS},
    {"ioctl", 1, ANY_BITS, FIOCLEX},
    {"prctl", 0, ANY_BITS, PR_SET_NAME},
    {"prlimit64", 2, ANY_BITS, 0}, /* sets nothing */
    {"kill", 0, ANY_BITS, OWN_PROCESS},
    {"tgkill", 0, ANY_BITS, OWN_PROCESS},
    {"clone", 0, CLONE_THREAD | NEW_NAMESPACES, CLONE_THREAD},
    /* Without setsid and setpgid, children stay in the group that the daemon kills. */
    {"clone", 0, CLONE_PARENT | NEW_NAMESPACES, 0, .starts_process = true},
    {"fork", 0, 0, 0, .starts_process = true},
    {"vfork", 0, 0, 0, .starts_process = true},
};

/* A call that this architecture does not have needs no rule. */
static int allow_call(scmp_filter_ctx filter, const char *name, const struct scmp_arg_cmp *condition) {
    int number = seccomp_syscall_resolve_name(name);
    return number < 0 ? 0 : seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, condition != NULL, condition);
}

/* Gives 0 or a negated errno, as libseccomp does. */
static int add_rules(scmp_filter_ctx filter, bool may_start_processes) {
    int error = 0;
    for (Text rest = text_from(harmless_calls); !error && rest.length > 0;) {
        char name[32] = {0};
        Text word = text_split(&rest, ' ');
        error = allow_call(filter, memcpy(name, word.data, word.length), NULL);
    }
    for (size_t index = 0; !error && index < COUNT_OF(conditional_calls); index++) {
        struct scmp_arg_cmp condition = {conditional_calls[index].argument, SCMP_CMP_MASKED_EQ,
                                         conditional_calls[index].mask, conditional_calls[index].value};
        if (may_start_processes || !conditional_calls[index].starts_process)
            error = allow_call(filter, conditional_calls[index].name, condition.datum_a ? &condition : NULL);
    }
    return error;
}

/* Any other call fails as one that the kernel does not have, which libraries know how to do without. */
static bool make_filter(Confinement *confinement, bool may_start_processes) {
    int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0) return false;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int error = filter ? add_rules(filter, may_start_processes) : -ENOMEM;
    if (!error) error = seccomp_export_bpf(filter, file);
    ssize_t size = error ? 0 : pread(file, confinement->filter, sizeof confinement->filter, 0);
    confinement->filter_length = (unsigned short)((size_t)MAXIMUM(size, 0) / sizeof *confinement->filter);
    seccomp_release(filter);
    close(file);
    errno = error ? -error : E2BIG;
    return confinement->filter_length > 0 && confinement->filter_length < MAX_FILTER_LENGTH;
}

bool confinement_open(Confinement *confinement, const ToolFiles *files, const char *scratch) {
    return make_ruleset(confinement, files, scratch) && make_filter(confinement, files->has_several_programs);
}

void confinement_close(Confinement *confinement) { disk_close(confinement->ruleset); }

bool confinement_enter(Confinement *confinement) {
    for (size_t index = 0; index < confinement->filter_length; index++)
        if (confinement->filter[index].k == OWN_PROCESS) confinement->filter[index].k = (uint32_t)syscall(SYS_getpid);
    struct sock_fprog program = {confinement->filter_length, confinement->filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, confinement->ruleset, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}
