/* The one way to the disk, so that tests can make any call fail.
 *
 * A failure is STATUS_DISK_FULL, STATUS_NOT_FOUND or STATUS_IO, and leaves its cause in errno. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "core/support/status.h"
#include "core/support/text.h"

/* All zeros is the plain disk. Safe to share between threads. */
typedef struct Disk {
    /* Fault injection: call number `failing_call`, counted from 1, fails with errno `failure`. */
    size_t failing_call;
    int failure;
    bool keeps_failing; /* and so does every later one */
    atomic_size_t call_count;
} Disk;

typedef struct Path {
    char text[PATH_MAX];
} Path;
/* One that is too long comes out empty, which every call refuses. */
Path path_join(const char *directory, const char *name);

/* Makes missing parents too, and syncs what it makes. */
Status disk_make_directory(Disk *disk, const char *path);
Status disk_sync_directory(Disk *disk, const char *path);
Status disk_rename(Disk *disk, const char *from, const char *to);
Status disk_remove(Disk *disk, const char *path);

/* Makes an empty file, unless there is one. */
Status disk_touch(Disk *disk, const char *path);
/* When the file was last written, as clock_microseconds; 0 if there is no such file. */
int64_t disk_date(const char *path);
/* Since 1970. */
int64_t clock_microseconds(void);

/* Visits each regular file, in no order, until `visit` fails. It may remove the file. */
typedef Status FileVisitor(void *context, const char *name, uint64_t size);
Status disk_list(Disk *disk, const char *directory, FileVisitor *visit, void *context);

/* Makes the directory, and removes the temporary files that a crash left in it. */
Status disk_prepare_directory(Disk *disk, const char *directory);
/* A new file in `directory`, open to read and write. */
Status disk_create_temporary(Disk *disk, const char *directory, Path *path, int *descriptor);
/* To read. `size` may be NULL. */
Status disk_open(Disk *disk, const char *path, int *descriptor, uint64_t *size);
/* False if the open file has been removed, so that closing it would free its blocks. */
bool disk_is_linked(int descriptor);
/* Does nothing to a negative descriptor, and keeps errno. */
void disk_close(int descriptor);

/* All of it or a failure. A file that ends too soon is STATUS_DAMAGED. */
Status disk_read(Disk *disk, int descriptor, uint64_t offset, void *data, size_t length);
Status disk_append(Disk *disk, int descriptor, const void *data, size_t length);
Status disk_write_at(Disk *disk, int descriptor, uint64_t offset, const void *data, size_t length);
Status disk_sync(Disk *disk, int descriptor);
