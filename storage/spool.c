#include "storage/spool.h"

#include <errno.h>

Status spool_open(Spool *spool, Disk *disk, const char *directory, size_t memory) {
    *spool = (Spool){.disk = disk, .directory = path_join(directory, "spool"), .pool.limit = memory};
    spool->budget.pool = &spool->pool;
    return disk_prepare_directory(disk, spool->directory.text);
}

bool spool_has_room(const Spool *spool, size_t size) { return spool->pool.used + size <= spool->pool.limit / 4 * 3; }

Status spool_create_file(Spool *spool, int *descriptor) {
    Path path;
    int created;
    TRY(disk_create_temporary(spool->disk, spool->directory.text, &path, &created));
    Status status = disk_remove(spool->disk, path.text);
    if (status == STATUS_OK)
        *descriptor = created;
    else
        disk_close(created);
    return status;
}

Status fail_on_disk(Task *task, Status status, const char *action) {
    char cause[128];
    return task_fail(task, status, NO_PLACE, "cannot %s: %s", action, strerror_r(errno, cause, sizeof cause));
}
