#include "storage/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static Status failure(void) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) return STATUS_DISK_FULL;
    return errno == ENOENT ? STATUS_NOT_FOUND : STATUS_IO;
}

static bool is_injected(Disk *disk) {
    if (!disk->failing_call) return false;
    size_t call = ++disk->call_count;
    if (call < disk->failing_call || (call > disk->failing_call && !disk->keeps_failing)) return false;
    errno = disk->failure;
    return true;
}

Path path_join(const char *directory, const char *name) {
    Path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", directory, name) >= (int)sizeof path.text) path.text[0] = '\0';
    return path;
}

Status disk_sync_directory(Disk *disk, const char *path) {
    int descriptor;
    TRY(disk_open(disk, path, &descriptor, NULL));
    Status status = is_injected(disk) || fsync(descriptor) != 0 ? failure() : STATUS_OK;
    disk_close(descriptor);
    return status;
}

static Status make_one_directory(Disk *disk, const char *path) {
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) return STATUS_OK;
    if (is_injected(disk) || (mkdir(path, 0700) != 0 && errno != EEXIST)) return failure();
    return disk_sync_directory(disk, path_join(path, "..").text);
}

Status disk_make_directory(Disk *disk, const char *path) {
    Path partial = path_join(path, "");
    if (!partial.text[0]) {
        errno = ENAMETOOLONG;
        return failure();
    }
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        TRY(make_one_directory(disk, partial.text));
        *slash = '/';
    }
    return STATUS_OK;
}

Status disk_rename(Disk *disk, const char *from, const char *to) {
    return is_injected(disk) || rename(from, to) != 0 ? failure() : STATUS_OK;
}

Status disk_remove(Disk *disk, const char *path) {
    return is_injected(disk) || unlink(path) != 0 ? failure() : STATUS_OK;
}

Status disk_touch(Disk *disk, const char *path) {
    int descriptor = is_injected(disk) ? -1 : open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    disk_close(descriptor);
    return descriptor < 0 ? failure() : STATUS_OK;
}

static int64_t microseconds_of(struct timespec time) { return time.tv_sec * 1000000 + time.tv_nsec / 1000; }

int64_t disk_date(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? microseconds_of(facts.st_mtim) : 0;
}

int64_t clock_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return microseconds_of(now);
}

static Status visit_all(DIR *listing, FileVisitor *visit, void *context) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) return errno ? failure() : STATUS_OK;
        struct stat facts;
        if (fstatat(dirfd(listing), entry->d_name, &facts, 0) != 0) {
            if (errno != ENOENT) return failure();
        } else if (S_ISREG(facts.st_mode)) {
            TRY(visit(context, entry->d_name, (uint64_t)facts.st_size));
        }
    }
}

Status disk_list(Disk *disk, const char *directory, FileVisitor *visit, void *context) {
    DIR *listing = is_injected(disk) ? NULL : opendir(directory);
    if (!listing) return failure();
    Status status = visit_all(listing, visit, context);
    closedir(listing);
    return status;
}

/* The directory may hold the user's files too, so this is a name that none of them would have. */
#define TEMPORARY_PREFIX "temporary-sinterd-"
#define TEMPORARY_PATTERN TEMPORARY_PREFIX "XXXXXX"

typedef struct Sweep {
    Disk *disk;
    const char *directory;
} Sweep;

/* One that cannot be removed now costs only its space. */
static Status remove_if_temporary(void *context, const char *name, UNUSED uint64_t size) {
    Sweep *sweep = context;
    if (text_starts_with(text_from(name), TEMPORARY_PREFIX) && strlen(name) == strlen(TEMPORARY_PATTERN))
        disk_remove(sweep->disk, path_join(sweep->directory, name).text);
    return STATUS_OK;
}

Status disk_prepare_directory(Disk *disk, const char *directory) {
    TRY(disk_make_directory(disk, directory));
    return disk_list(disk, directory, remove_if_temporary, &(Sweep){disk, directory});
}

Status disk_create_temporary(Disk *disk, const char *directory, Path *path, int *descriptor) {
    *path = path_join(directory, TEMPORARY_PATTERN);
    *descriptor = is_injected(disk) ? -1 : mkostemp(path->text, O_CLOEXEC);
    return *descriptor < 0 ? failure() : STATUS_OK;
}

Status disk_open(Disk *disk, const char *path, int *descriptor, uint64_t *size) {
    *descriptor = is_injected(disk) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    if (*descriptor < 0 || fstat(*descriptor, &facts) != 0) {
        disk_close(*descriptor);
        *descriptor = -1;
        return failure();
    }
    if (size) *size = (uint64_t)facts.st_size;
    return STATUS_OK;
}

bool disk_is_linked(int descriptor) {
    struct stat facts;
    return fstat(descriptor, &facts) == 0 && facts.st_nlink > 0;
}

void disk_close(int descriptor) {
    int cause = errno;
    if (descriptor >= 0) close(descriptor);
    errno = cause;
}

Status disk_read(Disk *disk, int descriptor, uint64_t offset, void *data, size_t length) {
    if (is_injected(disk)) return failure();
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(descriptor, (char *)data + done, length - done, (off_t)(offset + done));
        if (count == 0) return STATUS_DAMAGED;
        if (count < 0 && errno != EINTR) return failure();
        if (count > 0) done += (size_t)count;
    }
    return STATUS_OK;
}

/* An offset of -1 is the file's own position. */
static Status write_all(Disk *disk, int descriptor, off_t offset, const void *data, size_t length) {
    if (is_injected(disk)) return failure();
    for (size_t done = 0; done < length;) {
        const char *rest = (const char *)data + done;
        ssize_t count = offset < 0 ? write(descriptor, rest, length - done)
                                   : pwrite(descriptor, rest, length - done, offset + (off_t)done);
        if (count < 0 && errno != EINTR) return failure();
        if (count > 0) done += (size_t)count;
    }
    return STATUS_OK;
}

Status disk_append(Disk *disk, int descriptor, const void *data, size_t length) {
    return write_all(disk, descriptor, -1, data, length);
}

Status disk_write_at(Disk *disk, int descriptor, uint64_t offset, const void *data, size_t length) {
    return write_all(disk, descriptor, (off_t)offset, data, length);
}

Status disk_sync(Disk *disk, int descriptor) {
    return is_injected(disk) || fdatasync(descriptor) != 0 ? failure() : STATUS_OK;
}
