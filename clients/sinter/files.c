#include "clients/sinter/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE (256 * KIBIBYTE)

/* ---- Input ---- */

static Outcome copy_to_temporary(InputFile *file) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX], piece[PIECE];
    snprintf(path, sizeof path, "%s/sinter-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int copy = mkstemp(path);
    if (copy < 0 || unlink(path) != 0) return fail_file("create the temporary file", path);
    for (ssize_t count; (count = read(file->descriptor, piece, sizeof piece)) != 0; file->length += count) {
        if (count < 0) return fail_file("read", file->name);
        for (ssize_t done = 0, written; done < count; done += written)
            if ((written = write(copy, piece + done, (size_t)(count - done))) < 0) return fail_file("write", path);
    }
    if (file->descriptor != STDIN_FILENO) close(file->descriptor);
    file->descriptor = copy;
    return OUTCOME_DONE;
}

Outcome input_file_open(const char *path, InputFile *file) {
    bool is_standard = strcmp(path, "-") == 0;
    *file = (InputFile){is_standard ? "<stdin>" : path, is_standard ? STDIN_FILENO : open(path, O_RDONLY)};
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0) return fail_file("open input file", file->name);
    /* A file in /proc claims to be empty, and standard input may have been read in part. */
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0 || lseek(file->descriptor, 0, SEEK_CUR) != 0)
        return copy_to_temporary(file);
    file->length = facts.st_size;
    return OUTCOME_DONE;
}

/* ---- Output ---- */

/* Beside the target, since a rename cannot cross file systems. */
static int open_temporary(OutputFile *file) {
    char copy[PATH_MAX];
    const char *folder = dirname(memcpy(copy, file->target, sizeof copy));
    unsigned long long number;
    if (getrandom(&number, sizeof number, 0) < 0) return -1;
    if (snprintf(file->temporary, sizeof file->temporary, "%s/.sinter-%016llx", folder, number) >= PATH_MAX)
        return errno = ENAMETOOLONG, -1;
    int descriptor = open(folder, O_TMPFILE | O_WRONLY, 0666);
    file->is_unnamed = descriptor >= 0;
    return file->is_unnamed ? descriptor : open(file->temporary, O_CREAT | O_EXCL | O_WRONLY, 0666);
}

static bool names_a_descriptor(Text path) {
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/");
}

static int open_for_writing(const char *path, OutputFile *file) {
    struct stat facts;
    if (stat(path, &facts) != 0) {
        if (errno != ENOENT || !*path) return -1;
        snprintf(file->target, sizeof file->target, "%s", path);
        return open_temporary(file);
    }
    if (!S_ISREG(facts.st_mode) || names_a_descriptor(text_from(path))) return open(path, O_WRONLY | O_TRUNC);
    /* The file behind a link is replaced, and keeps its permissions. */
    if (access(path, W_OK) != 0 || !realpath(path, file->target)) return -1;
    int descriptor = open_temporary(file);
    if (descriptor >= 0) fchmod(descriptor, facts.st_mode & 0777);
    return descriptor;
}

Outcome output_file_open(const char *path, bool compresses, OutputFile *file) {
    *file = (OutputFile){.name = path ? path : "<stdout>"};
    file->descriptor = path ? open_for_writing(path, file) : dup(STDOUT_FILENO);
    if (file->descriptor < 0) return fail_file("open output file", file->name);
    file->is_terminal = isatty(file->descriptor);
    file->stream = gzdopen(dup(file->descriptor), compresses ? "wb" : "wbT");
    return file->stream ? OUTCOME_DONE : output_file_close(file, fail_file("open output file", file->name));
}

Outcome output_file_write(OutputFile *file, Text bytes) {
    return gzfwrite(bytes.data, 1, bytes.length, file->stream) == bytes.length ? OUTCOME_DONE
                                                                               : fail_file("write", file->name);
}

static bool put_in_place(const OutputFile *file) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    if (file->is_unnamed && linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0) return false;
    return rename(file->temporary, file->target) == 0;
}

Outcome output_file_close(OutputFile *file, Outcome outcome) {
    bool is_replacing = *file->target;
    if (gzclose(file->stream) != Z_OK && outcome == OUTCOME_DONE) outcome = fail_file("write", file->name);
    if (is_replacing && outcome == OUTCOME_DONE && !put_in_place(file)) outcome = fail_file("write", file->name);
    if (is_replacing && outcome != OUTCOME_DONE) unlink(file->temporary);
    close(file->descriptor);
    return outcome;
}
