/* The files that make up a toolchain. They are all that it may read, and their content is its part of a cache key. */
#pragma once

#include "core/support/task.h"
#include "storage/digest.h"
#include "storage/files.h"

/* Changes whenever the file does. */
typedef struct FileStamp {
    uint64_t device, inode, size, changed; /* the last in nanoseconds */
} FileStamp;

typedef struct ToolFile {
    char *path;
    bool is_folder, is_in_folder;
    FileStamp stamp;
    Digest digest;
} ToolFile;

typedef struct ToolFiles {
    ToolFile *items; /* the program is the first */
    size_t count, capacity;
    bool has_several_programs; /* a script, or a tool with further paths */
    Digest digest;
} ToolFiles;

/* Appends what the dynamic loader says that the program needs, as ldd prints it. */
typedef Status LibraryLister(void *context, Task *task, const char *program, Buffer *listing);

/* `paths` is the program and any further files and folders, with colons between. A file that `earlier`, which may be
 * NULL, has unchanged is not read again. Memory comes from `budget`. Free the result whatever the status. */
Status tool_files_gather(ToolFiles *files, Task *task, Budget *budget, Text paths, const ToolFiles *earlier,
                         LibraryLister *list_libraries, void *context);
bool tool_files_are_unchanged(const ToolFiles *files);
void tool_files_free(ToolFiles *files);

#define TOOL_SEARCH_PATH "/usr/local/bin:/usr/bin:/bin"
