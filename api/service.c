#include "api/service.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/file.h>

/* Bytes in transit get this fraction of --memory, on top of it. */
enum { SPOOL_SHARE = 8 };
/* A stored tensor that nobody has read for this long leaves memory, even if nothing else needs the room. */
enum { RESIDENT_SECONDS = 600 };

static size_t padded(size_t size) { return (size + 3) & ~(size_t)3; }

/* The first object is the program itself. */
static int read_build_id(struct dl_phdr_info *object, UNUSED size_t size, void *fingerprint) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        const unsigned char *at = (const unsigned char *)(object->dlpi_addr + segment->p_vaddr);
        for (const unsigned char *end = at + segment->p_memsz; segment->p_type == PT_NOTE && at < end;) {
            const ElfW(Nhdr) *note = (const void *)at;
            const unsigned char *description = at + sizeof *note + padded(note->n_namesz);
            if (note->n_type == NT_GNU_BUILD_ID)
                hexadecimal_write(description, MINIMUM(note->n_descsz, DIGEST_SIZE), fingerprint);
            at = description + padded(note->n_descsz);
        }
    }
    return 1;
}

static Status fail_on_directory(Task *task, Status status, const char *directory) {
    return task_fail(task, status, NO_PLACE, "cannot use the data directory %s: %s", directory, strerror(errno));
}

static Status lock_directory(Service *service, Task *task, const char *directory) {
    if (disk_make_directory(&service->disk, directory) != STATUS_OK ||
        (service->directory_lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_on_directory(task, STATUS_IO, directory);
    if (flock(service->directory_lock, LOCK_EX | LOCK_NB) == 0) return STATUS_OK;
    if (errno != EWOULDBLOCK) return fail_on_directory(task, STATUS_IO, directory);
    return task_fail(task, STATUS_IO, NO_PLACE,
                     "the data directory %s is already in use by another sinterd; stop that one, or give this one its "
                     "own --data",
                     directory);
}

Status service_open(Service *service, Task *task, const Settings *settings) {
    const char *directory = settings->data;
    service->settings = settings;
    service->pool.limit = settings->memory;
    residents_start(&service->residents, &service->pool);
    service->directory_lock = -1;
    dl_iterate_phdr(read_build_id, service->fingerprint);
    if (!service->fingerprint[0])
        return task_fail(task, STATUS_INTERNAL, NO_PLACE, "this program was linked without -Wl,--build-id");
    TRY(lock_directory(service, task, directory));
    Status status = spool_open(&service->spool, &service->disk, directory, settings->memory / SPOOL_SHARE);
    if (status == STATUS_OK)
        status = job_store_open(&service->jobs, &service->spool, directory, settings->max_job_results,
                                settings->job_lifetime);
    if (status != STATUS_OK) return fail_on_directory(task, status, directory);
    Path tensors = path_join(directory, "tensors");
    TRY(tensor_store_open(task, &service->disk, tensors.text, settings->max_stored, &service->tensors));
    TRY(name_store_open(task, &service->disk, directory, service->tensors, &service->names));
    return cache_open(&service->cache, &service->spool, directory, settings->cache_size) ? STATUS_OK
                                                                                         : task_fail_memory(task);
}

void service_expire(Service *service) {
    job_store_expire(&service->jobs);
    residents_expire(&service->residents, RESIDENT_SECONDS);
}

void service_close(Service *service) {
    residents_expire(&service->residents, 0);
    cache_close(&service->cache);
    name_store_close(service->names);
    if (service->tensors) tensor_store_close(service->tensors);
    job_store_close(&service->jobs);
    memory_pool_trim(&service->pool);
    memory_pool_trim(&service->spool.pool);
    disk_close(service->directory_lock);
}
