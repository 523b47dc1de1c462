#include "server/toolchains/tool_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Each request looks at every file. */
enum { MAX_TOOL_FILES = 50000, HASHED_AT_ONCE = 64 * 1024 };
/* File times move in ticks, so a file that was written just now could change again and keep its stamp. */
#define TICK_NANOSECONDS 20000000

typedef struct FileSearch {
    ToolFiles *files;
    Task *task;
    Budget *budget;
    const ToolFiles *earlier;
    LibraryLister *list_libraries;
    void *context;
} FileSearch;

static uint64_t nanoseconds_of(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static FileStamp stamp_of(const struct stat *facts) {
    return (FileStamp){facts->st_dev, facts->st_ino, (uint64_t)facts->st_size, nanoseconds_of(facts->st_ctim)};
}

static bool same_stamp(FileStamp left, FileStamp right) { return memcmp(&left, &right, sizeof left) == 0; }

static Status fail_on_file(Task *task, const char *path) {
    return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE, "cannot read the toolchain's file %s: %s", path,
                     strerror(errno));
}

static Status hash_file(Task *task, ToolFile *file) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail_on_file(task, file->path);
    char block[HASHED_AT_ONCE];
    Hasher hasher = {0};
    ssize_t count;
    while ((count = read(descriptor, block, sizeof block)) > 0) hasher_add(&hasher, (Text){block, (size_t)count});
    Status status = count < 0 ? fail_on_file(task, file->path) : STATUS_OK;
    close(descriptor);
    return hasher_finish(&hasher, &file->digest) ? status : task_fail_memory(task);
}

/* Files come in the same order each time, but for those added and removed. */
static bool recall_digest(const ToolFiles *earlier, size_t position, ToolFile *file) {
    for (size_t step = 0; earlier && step < earlier->count; step++) {
        const ToolFile *known = &earlier->items[(position + step) % earlier->count];
        if (same_stamp(known->stamp, file->stamp)) return file->digest = known->digest, true;
    }
    return false;
}

static Status add_file(FileSearch *search, const char *path, const struct stat *facts, bool is_in_folder) {
    ToolFiles *files = search->files;
    Task *task = search->task;
    if (files->count == MAX_TOOL_FILES)
        return task_fail(task, STATUS_UNSUPPORTED, NO_PLACE, "a toolchain may have %d files", MAX_TOOL_FILES);
    if (files->count == files->capacity) {
        ToolFile *items = memory_resize(search->budget, files->items, 2 * files->count + 32, sizeof *items);
        if (!items) return task_fail_memory(task);
        files->items = items;
        files->capacity = 2 * files->count + 32;
    }
    char *copy = memory_allocate(search->budget, strlen(path) + 1, 1);
    if (!copy) return task_fail_memory(task);
    ToolFile *file = &files->items[files->count++];
    *file = (ToolFile){memcpy(copy, path, strlen(path) + 1), S_ISDIR(facts->st_mode), is_in_folder, stamp_of(facts)};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (nanoseconds_of(now) - file->stamp.changed < TICK_NANOSECONDS)
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
    if (!S_ISREG(facts->st_mode) || recall_digest(search->earlier, files->count - 1, file)) return STATUS_OK;
    return hash_file(task, file);
}

static int by_name(const FTSENT **left, const FTSENT **right) { return strcmp((*left)->fts_name, (*right)->fts_name); }

/* What a link in it leads to is not the folder's: the tool cannot read that, unless it is named as well. */
static Status add_folder(FileSearch *search, char *path) {
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    Status status = walk ? STATUS_OK : fail_on_file(search->task, path);
    for (FTSENT *entry; status == STATUS_OK && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D || (entry->fts_info == FTS_F && access(entry->fts_path, R_OK) == 0))
            status = add_file(search, entry->fts_path, entry->fts_statp, entry->fts_level > 0);
    if (walk) fts_close(walk);
    return status;
}

static Status add_path(FileSearch *search, Text name, bool is_library);

/* A line is "name => path (address)", "path (address)" or "name => not found". */
static Status add_libraries(FileSearch *search, const char *program) {
    Buffer listing = {.budget = search->budget};
    Status status = search->list_libraries(search->context, search->task, program, &listing);
    for (Text rest = buffer_text(&listing); status == STATUS_OK && rest.length > 0;) {
        Text line = text_trim(text_split(&rest, '\n'));
        const char *start = memchr(line.data, '/', line.length), *end = memrchr(line.data, ' ', line.length);
        if (text_find(line, "not found"))
            status = task_fail(search->task, STATUS_UNSUPPORTED, NO_PLACE,
                               "%s lacks a library: %.*s. LD_LIBRARY_PATH does not reach it; link it with an rpath",
                               program, TEXT_ARGUMENTS(line));
        else if (start && end > start)
            status = add_path(search, text_between(start, end), true);
    }
    buffer_free(&listing);
    return status;
}

/* "#!/usr/bin/env python3" names two programs. */
static Status add_interpreter(FileSearch *search, Text line) {
    search->files->has_several_programs = true;
    Text interpreter = text_split(&line, ' '), command = text_trim(line);
    TRY(add_path(search, interpreter, false));
    if (!text_is(interpreter, "/usr/bin/env")) return STATUS_OK;
    for (Text folders = TEXT(TOOL_SEARCH_PATH); folders.length > 0;) {
        Path path;
        Text folder = text_split(&folders, ':');
        snprintf(path.text, sizeof path.text, "%.*s/%.*s", TEXT_ARGUMENTS(folder), TEXT_ARGUMENTS(command));
        if (command.length > 0 && access(path.text, X_OK) == 0) return add_path(search, text_from(path.text), false);
    }
    return STATUS_OK;
}

static bool has_loader(int descriptor) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    for (size_t index = 0; index < header.e_phnum; index++)
        if (pread(descriptor, &segment, sizeof segment, (off_t)(header.e_phoff + index * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            return true;
    return false;
}

static Status add_what_it_needs(FileSearch *search, const char *program) {
    int descriptor = open(program, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail_on_file(search->task, program);
    char start[256];
    ssize_t count = read(descriptor, start, sizeof start);
    bool is_dynamic = has_loader(descriptor);
    close(descriptor);
    Text text = {start, (size_t)MAXIMUM(count, 0)}, line = text_split(&text, '\n');
    if (text_starts_with(line, "#!")) return add_interpreter(search, text_trim(text_drop(line, 2)));
    return is_dynamic ? add_libraries(search, program) : STATUS_OK;
}

static Status add_path(FileSearch *search, Text name, bool is_library) {
    const ToolFiles *files = search->files;
    for (size_t index = 0; index < files->count; index++)
        if (!files->items[index].is_in_folder && text_is(name, files->items[index].path)) return STATUS_OK;
    Path path;
    struct stat facts;
    snprintf(path.text, sizeof path.text, "%.*s", TEXT_ARGUMENTS(name));
    if (stat(path.text, &facts) != 0) return fail_on_file(search->task, path.text);
    if (S_ISDIR(facts.st_mode)) return add_folder(search, path.text);
    TRY(add_file(search, path.text, &facts, false));
    bool is_program = !is_library && S_ISREG(facts.st_mode) && access(path.text, X_OK) == 0;
    return is_program ? add_what_it_needs(search, path.text) : STATUS_OK;
}

Status tool_files_gather(ToolFiles *files, Task *task, Budget *budget, Text paths, const ToolFiles *earlier,
                         LibraryLister *list_libraries, void *context) {
    *files = (ToolFiles){.has_several_programs = memchr(paths.data, ':', paths.length)};
    FileSearch search = {files, task, budget, earlier, list_libraries, context};
    while (paths.length > 0) TRY(add_path(&search, text_split(&paths, ':'), false));
    Hasher hasher = {0};
    for (const ToolFile *file = files->items; file < files->items + files->count; file++) {
        hasher_add(&hasher, (Text){file->path, strlen(file->path) + 1});
        hasher_add(&hasher, digest_bytes(&file->digest));
    }
    return hasher_finish(&hasher, &files->digest) ? STATUS_OK : task_fail_memory(task);
}

bool tool_files_are_unchanged(const ToolFiles *files) {
    struct stat facts;
    for (const ToolFile *file = files->items; file < files->items + files->count; file++)
        if (stat(file->path, &facts) != 0 || !same_stamp(stamp_of(&facts), file->stamp)) return false;
    return true;
}

void tool_files_free(ToolFiles *files) {
    for (size_t index = 0; index < files->count; index++) memory_free(files->items[index].path);
    memory_free(files->items);
}
