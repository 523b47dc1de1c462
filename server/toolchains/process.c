#include "server/toolchains/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/toolchains/confinement.h"
#include "server/toolchains/sinter-resident.h"

#define SCRATCH_PREFIX "scratch-"
/* How often a running tool is looked at. It can fill some 10 MiB between two looks. One with no socket shows its end
 * in no other way, so it is looked at more often. */
enum { WATCH_MILLISECONDS = 10, CLOSE_WATCH_MILLISECONDS = 2, MAX_GENERATIONS = 16, OPEN_FOLDERS = 16 };
/* What a shell exits with when it cannot run a command. */
enum { EXIT_NOT_STARTED = 126 };

/* ---- Scratch folders ---- */

static int remove_entry(const char *path, UNUSED const struct stat *facts, UNUSED int kind, UNUSED struct FTW *walk) {
    remove(path);
    return 0;
}

static void remove_tree(const char *path) { nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS); }

void process_sweep(const char *scratch_parent) {
    DIR *folder = opendir(scratch_parent);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (text_starts_with(text_from(entry->d_name), SCRATCH_PREFIX))
            remove_tree(path_join(scratch_parent, entry->d_name).text);
    if (folder) closedir(folder);
}

bool process_has_left_files(const ToolProcess *process) {
    DIR *folder = opendir(process->folder.text);
    if (!folder) return true;
    int count = 0; /* with . and .. */
    while (count < 3 && readdir(folder)) count++;
    closedir(folder);
    return count > 2;
}

static bool make_scratch(ToolProcess *process, const char *parent) {
    Path scratch = path_join(parent, SCRATCH_PREFIX "XXXXXX");
    if ((mkdir(parent, 0700) != 0 && errno != EEXIST) || !mkdtemp(scratch.text)) return false;
    process->folder = scratch;
    return true;
}

/* ---- Starting ---- */

typedef struct Birth {
    char **arguments, **environment;
    int descriptors[4], descriptor_count;
    const char *folder;
    rlim_t largest_file;
    Confinement *confinement;
} Birth;

/* The new process shares the daemon's memory until exec, so it makes only system calls. */
static bool prepare_child(Birth *birth) {
    /* The raw calls, since a sanitizer keeps its own record of handlers, in that same memory. */
    uint64_t default_action[4] = {0}, no_signals = 0;
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof no_signals);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, NULL, sizeof no_signals);

    int spare[COUNT_OF(birth->descriptors)], count = birth->descriptor_count;
    for (int index = 0; index < count; index++)
        if ((spare[index] = fcntl(birth->descriptors[index], F_DUPFD, count)) < 0) return false;
    for (int index = 0; index < count; index++)
        if (dup2(spare[index], index) < 0) return false;
    /* The threads that start tools last as long as the daemon. As a subreaper, a script keeps its orphans in sight. */
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        chdir(birth->folder) != 0 || setrlimit(RLIMIT_CORE, &(struct rlimit){0}) != 0)
        return false;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){birth->largest_file, birth->largest_file}); /* or it is lower already */
    if (birth->confinement && !confinement_enter(birth->confinement)) return false;
    closefrom(count);
    return true;
}

static _Noreturn __attribute__((noinline)) void become_tool(Birth *birth) {
    if (prepare_child(birth)) execve(birth->arguments[0], birth->arguments, birth->environment);
    const char *reason = strerrordesc_np(errno);
    UNUSED ssize_t written = write(STDERR_FILENO, reason, strlen(reason));
    _exit(EXIT_NOT_STARTED);
}

/* fork would copy the page tables of all that the daemon holds, and posix_spawn cannot confine. */
static __attribute__((noinline)) pid_t spawn(Birth *birth) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t id = vfork();              /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (id == 0) become_tool(birth); /* NOLINT(clang-analyzer-unix.Vfork) */
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return id;
}

static char **list_arguments(Budget *budget, const Launch *launch) {
    size_t count = 0;
    for (size_t index = 0; index < launch->flags.length; index++) count += launch->flags.data[index] == '\0';
    const char **arguments = memory_allocate_zeroed(budget, count + 2, sizeof *arguments);
    if (!arguments) return NULL;
    arguments[0] = launch->program;
    Text rest = launch->flags;
    for (size_t index = 1; index <= count; index++) arguments[index] = text_split(&rest, '\0').data;
    return (char **)arguments;
}

static int open_in_proc(pid_t id, const char *name, int flags) {
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    return open(path, flags | O_CLOEXEC);
}

/* If the system runs out of memory, the tool goes before the daemon. */
static void offer_to_oom_killer(pid_t id) {
    int file = open_in_proc(id, "oom_score_adj", O_WRONLY);
    UNUSED ssize_t written = write(file, "1000", 4);
    disk_close(file);
}

static bool launch_child(ToolProcess *process, const Launch *launch, char **arguments) {
    const char *environment[] = {
        ("PATH=" TOOL_SEARCH_PATH), "TMPDIR=.",
        "LLVM_DISABLE_SYMBOLIZATION=1", /* or the crash handler tries to run llvm-symbolizer */
        /* Each request frees a whole context of small blocks, which the next would have to merge and fault in again. */
        "GLIBC_TUNABLES=glibc.malloc.mxfast=0:glibc.malloc.trim_threshold=16777216:glibc.malloc.mmap_threshold=4194304",
        launch->variable, NULL};
    int pair[2] = {-1, -1};
    if (launch->has_socket && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) return false;
    process->socket = pair[0];
    Confinement confinement = {.ruleset = -1};
    Birth birth = {arguments,
                   (char **)environment,
                   {process->streams[0], process->streams[1], process->streams[2], [SINTER_RESIDENT_SOCKET] = pair[1]},
                   launch->has_socket ? 4 : 3,
                   process->folder.text,
                   launch->largest_file,
                   launch->confined_to ? &confinement : NULL};
    if (!launch->confined_to || confinement_open(&confinement, launch->confined_to, process->folder.text))
        process->id = spawn(&birth);
    confinement_close(&confinement);
    disk_close(pair[1]);
    return process->id > 0;
}

static bool write_at(int descriptor, size_t offset, Text text) {
    return disk_write_at(&(Disk){0}, descriptor, offset, text.data, text.length) == STATUS_OK;
}

static Status fail_for_system(Task *task, const char *verb) {
    bool may_pass = errno == ENOMEM || errno == EAGAIN || errno == EMFILE || errno == ENFILE;
    return task_fail(task, may_pass ? STATUS_OUT_OF_MEMORY : STATUS_CRASHED, NO_PLACE, "cannot %s the toolchain: %s",
                     verb, strerror(errno));
}

/* Its input is memory too, from before it is written. */
static Status charge_input(ToolProcess *process, Task *task, size_t size) {
    if (!budget_charge(process->payer, size)) return task_fail_memory(task);
    process->charged += size;
    return STATUS_OK;
}

Status process_start(ToolProcess *process, Task *task, const Launch *launch) {
    *process = (ToolProcess){.streams = {-1, -1, -1}, .socket = -1, .payer = &task->budget};
    process->has_children = !launch->confined_to || launch->confined_to->has_several_programs;
    TRY(charge_input(process, task, launch->input.length));
    for (size_t index = 0; index < COUNT_OF(process->streams); index++)
        if ((process->streams[index] = memfd_create("stream", MFD_CLOEXEC)) < 0) return fail_for_system(task, "start");
    if (!write_at(process->streams[STDIN_FILENO], 0, launch->input) || !make_scratch(process, launch->scratch_parent))
        return fail_for_system(task, "start");
    char **arguments = list_arguments(&task->budget, launch);
    if (!arguments) return task_fail_memory(task);
    bool is_started = launch_child(process, launch, arguments);
    Status status = is_started ? STATUS_OK : fail_for_system(task, "start");
    if (is_started) offer_to_oom_killer(process->id);
    memory_free(arguments);
    return status;
}

/* ---- Memory ---- */

/* Empty if the process is gone. */
static const char *read_in_proc(pid_t id, const char *name, char *text, size_t capacity) {
    int file = open_in_proc(id, name, O_RDONLY);
    ssize_t count = read(file, text, capacity - 1);
    disk_close(file);
    text[MAXIMUM(count, 0)] = '\0';
    return text;
}

/* Not the pages of its program and libraries, which every process shares and the system can take back. */
static size_t private_size(pid_t id, int generations) {
    char text[4096], *at, name[48];
    strtoul(read_in_proc(id, "statm", text, sizeof text), &at, 10);
    size_t resident = strtoul(at, &at, 10), shared = strtoul(at, &at, 10);
    size_t size = (resident - MINIMUM(shared, resident)) * (size_t)getpagesize();
    if (generations == 0) return size;
    snprintf(name, sizeof name, "task/%d/children", id);
    for (long child = strtol(read_in_proc(id, name, text, sizeof text), &at, 10); child > 0;
         child = strtol(at, &at, 10))
        size += private_size((pid_t)child, generations - 1);
    return size;
}

static size_t file_size(int descriptor) {
    struct stat facts;
    return fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0;
}

bool process_charge(ToolProcess *process, Budget *payer) {
    size_t size = process->resident_size = private_size(process->id, process->has_children ? MAX_GENERATIONS : 0);
    for (size_t index = 0; index < COUNT_OF(process->streams); index++) size += file_size(process->streams[index]);
    size_t kept = payer == process->payer ? MINIMUM(size, process->charged) : 0;
    budget_refund(process->payer, process->charged - kept);
    process->payer = payer;
    process->charged = kept;
    if (size > kept && !budget_charge(payer, size - kept)) return false;
    process->charged = size;
    return true;
}

/* ---- Talking ---- */

static bool empty_stream(int descriptor) {
    return ftruncate(descriptor, 0) == 0 && lseek(descriptor, 0, SEEK_SET) == 0;
}

Status process_send(ToolProcess *process, Task *task, Text first, Text second, Text message) {
    if (!process_charge(process, &task->budget)) return task_fail_memory(task);
    TRY(charge_input(process, task, first.length + second.length));
    int input = process->streams[STDIN_FILENO];
    for (size_t index = 0; index < COUNT_OF(process->streams); index++)
        if (!empty_stream(process->streams[index])) return fail_for_system(task, "feed");
    if (!write_at(input, 0, first) || !write_at(input, first.length, second)) return fail_for_system(task, "feed");
    process->left_unread = send(process->socket, message.data, message.length, MSG_NOSIGNAL | MSG_DONTWAIT) < 0;
    return STATUS_OK;
}

/* It is left unreaped, so that its id stays its own until process_end has signalled its group. */
bool process_has_ended(ToolProcess *process) {
    siginfo_t end = {0};
    if (process->has_ended) return true;
    if (waitid(P_PID, (id_t)process->id, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0) return false;
    *(end.si_code == CLD_EXITED ? &process->exit_status : &process->signal) = end.si_pid ? end.si_status : SIGKILL;
    return process->has_ended = true;
}

Status process_await(ToolProcess *process, Task *task, uint8_t *byte) {
    for (struct pollfd socket = {process->socket, POLLIN}; true;) {
        if (poll(&socket, 1, socket.fd < 0 ? CLOSE_WATCH_MILLISECONDS : WATCH_MILLISECONDS) > 0) {
            ssize_t count = recv(socket.fd, byte, 1, MSG_DONTWAIT);
            if (count == 1) return STATUS_OK;
            process->left_unread |= count < 0 && errno == ECONNRESET;
            socket.fd = -1;
        }
        if (process_has_ended(process)) return STATUS_OK;
        TRY(task_check(task));
        if (!process_charge(process, &task->budget)) return task_fail_memory(task);
    }
}

Status process_collect(ToolProcess *process, Task *task, int stream, Buffer *text) {
    int descriptor = process->streams[stream];
    size_t size = file_size(descriptor);
    if (!empty_stream(process->streams[STDIN_FILENO])) return fail_for_system(task, "hear");
    if (size == 0) return STATUS_OK;
    if (!buffer_reserve(text, size)) return task_fail_memory(task);
    if (disk_read(&(Disk){0}, descriptor, 0, text->data + text->length, size) != STATUS_OK || !empty_stream(descriptor))
        return fail_for_system(task, "hear");
    text->length += size;
    return STATUS_OK;
}

void process_end(ToolProcess *process) {
    if (process->id > 0) {
        kill(process->id, SIGKILL);
        kill(-process->id, SIGKILL);
        while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR) continue;
    }
    for (size_t index = 0; index < COUNT_OF(process->streams); index++) disk_close(process->streams[index]);
    disk_close(process->socket);
    if (*process->folder.text) remove_tree(process->folder.text);
    budget_refund(process->payer, process->charged);
}
