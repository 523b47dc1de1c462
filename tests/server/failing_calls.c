/* Preloaded into the daemon, to fail one allocation or one write of any library in it.
 *
 * SINTER_COUNTDOWNS names a file of two 64-bit numbers, for allocations and for writes. The call that takes its number
 * down to zero fails. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALLOCATIONS, WRITES, KINDS, SHORT_STRING = 256 };

static _Atomic int64_t *countdowns;
/* realloc calls malloc, and that is still one call. */
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void map_countdowns(void) {
    int file = open(getenv("SINTER_COUNTDOWNS"), O_RDWR);
    countdowns = mmap(NULL, KINDS * sizeof *countdowns, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

/* libarchive does not check the allocations of its short strings. */
static bool is_spared(const void *caller, size_t size) {
    Dl_info place;
    return dladdr(caller, &place) && strstr(place.dli_fname, "libarchive") && size <= SHORT_STRING;
}

static bool fails(int kind, size_t size, const void *caller) {
    if (!countdowns || countdowns[kind] <= 0 || --countdowns[kind] != 0 || is_spared(caller, size)) return false;
    errno = kind == ALLOCATIONS ? ENOMEM : EIO;
    return true;
}

#define FAILING(kind, size, failure, Type, name, parameters, arguments)                                                \
    Type name parameters {                                                                                             \
        static Type(*_Atomic next) parameters;                                                                         \
        if (!next) next = dlsym(RTLD_NEXT, #name);                                                                     \
        if (is_inside) return next arguments;                                                                          \
        if (fails(kind, size, __builtin_return_address(0))) return failure;                                            \
        is_inside = true;                                                                                              \
        Type outcome = next arguments;                                                                                 \
        is_inside = false;                                                                                             \
        return outcome;                                                                                                \
    }

FAILING(ALLOCATIONS, size, NULL, void *, malloc, (size_t size), (size))
FAILING(ALLOCATIONS, count *size, NULL, void *, calloc, (size_t count, size_t size), (count, size))
FAILING(ALLOCATIONS, size, NULL, void *, realloc, (void *block, size_t size), (block, size))
FAILING(WRITES, 0, -1, ssize_t, pwrite, (int file, const void *data, size_t length, off_t at), (file, data, length, at))
FAILING(WRITES, 0, -1, ssize_t, pwrite64, (int file, const void *data, size_t length, off64_t at),
        (file, data, length, at))
FAILING(WRITES, 0, -1, int, ftruncate64, (int file, off64_t length), (file, length))
FAILING(WRITES, 0, -1, int, fsync, (int file), (file))
FAILING(WRITES, 0, -1, int, fdatasync, (int file), (file))
FAILING(WRITES, 0, -1, int, rename, (const char *from, const char *to), (from, to))
