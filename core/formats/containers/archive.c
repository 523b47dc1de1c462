#include "core/formats/containers/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

/* libarchive takes no allocator, so the budget is charged with a bound on what it holds: its buffers and a decoder's
 * tables, its dictionary, and what it builds from the headers that it is given. */
#define LIBRARY_MEMORY (512 * KIBIBYTE)
#define BZIP2_TABLES (4 * MEBIBYTE)
#define LARGEST_ZSTD_WINDOW (128 * MEBIBYTE)
#define LARGEST_PPMD_MODEL (256 * MEBIBYTE)
/* Bytes held for a byte of header. The worst are a zip's directory, and a tar's map of a sparse file. */
enum { ZIP_HEADER_GROWTH = 12, TAR_HEADER_GROWTH = 32 };
#define HEADER_BLOCK (16 * KIBIBYTE)

typedef struct ArchiveInput {
    Input input;
    struct archive *archive;
    struct archive_entry *entry; /* libarchive does not check that it got its own */
    ArchiveKind kind;
    locale_t utf8; /* libarchive gives names in the thread's locale, and drops those that it cannot */
    bool is_open;
    Status source_status; /* why the layer below failed, which it has reported */
    uint64_t position;    /* in a zip, whose directory comes last and needs seeking */
    Buffer block;
    bool has_member, is_in_header;
    uint64_t tables, dictionary, header_bytes, most_header_bytes;
    size_t charged;
} ArchiveInput;

static Status refuse(ArchiveInput *layer) {
    Input *input = &layer->input;
    input->is_complete = true;
    input->finish = NULL;
    if (layer->source_status != STATUS_OK) return layer->source_status;
    if (archive_errno(layer->archive) == ENOMEM) return task_fail_memory(input->task);
    /* Asked before it has settled on a format, libarchive reads through a wild pointer. */
    if (layer->is_open && archive_read_has_encrypted_entries(layer->archive) > 0)
        return input_refuse(input, "the archive is encrypted");
    const char *cause = archive_error_string(layer->archive);
    return input_refuse_damage(input, "archive", cause ? cause : "it is cut short");
}

/* A zip member's dictionary takes pages only as output fills it. */
static Status charge(ArchiveInput *layer, uint64_t produced) {
    Task *task = layer->input.task;
    uint64_t growth = layer->kind == ARCHIVE_ZIP ? ZIP_HEADER_GROWTH : TAR_HEADER_GROWTH;
    uint64_t bound =
        LIBRARY_MEMORY + layer->tables + MINIMUM(layer->dictionary, produced) + growth * layer->most_header_bytes;
    if (bound <= layer->charged) return STATUS_OK;
    if (!budget_charge(&task->budget, bound - layer->charged)) return task_fail_memory(task);
    layer->charged = bound;
    return STATUS_OK;
}

/* libarchive tells a zip member's method only by name, and its dictionary's size not at all. */
static void expect_method(ArchiveInput *layer) {
    const char *method = archive_format_name(layer->archive);
    if (!method) return;
    if (strstr(method, "bzip")) layer->tables = MAXIMUM(layer->tables, BZIP2_TABLES);
    if (strstr(method, "ppmd")) layer->tables = LARGEST_PPMD_MODEL;
    if (strstr(method, "zstd")) layer->dictionary = MAXIMUM(layer->dictionary, LARGEST_ZSTD_WINDOW);
    if (strstr(method, "lzma") || strstr(method, "xz")) layer->dictionary = UINT64_MAX;
}

static size_t block_limit(const ArchiveInput *layer) { return layer->is_in_header ? HEADER_BLOCK : INPUT_BLOCK; }

static Status next_in_order(ArchiveInput *layer, Text *block) {
    Input *source = layer->input.source;
    TRY(task_check(source->task));
    if (source->window.length == 0) TRY(input_fill(source, INPUT_BLOCK));
    *block = (Text){source->window.data, MINIMUM(source->window.length, block_limit(layer))};
    input_consume(source, block->length);
    return STATUS_OK;
}

/* A zip is either whole in the window below, or is the file itself. */
static uint64_t zip_length(const Input *source) {
    return source->is_complete ? source->window.length : source->file->length;
}

static Status next_at_position(ArchiveInput *layer, Text *block) {
    const Input *source = layer->input.source;
    TRY(task_check(source->task));
    uint64_t position = MINIMUM(layer->position, zip_length(source));
    size_t length = MINIMUM(zip_length(source) - position, block_limit(layer));
    layer->position = position + length;
    if (source->is_complete) {
        *block = (Text){source->window.data + position, length};
        return STATUS_OK;
    }
    if (!buffer_reserve(&layer->block, length)) return task_fail_memory(source->task);
    *block = (Text){layer->block.data, length};
    return input_read_file(source, position, layer->block.data, length);
}

static Status next_block(ArchiveInput *layer, Text *block) {
    TRY(layer->kind == ARCHIVE_ZIP ? next_at_position(layer, block) : next_in_order(layer, block));
    if (layer->is_in_header) layer->header_bytes += block->length;
    layer->most_header_bytes = MAXIMUM(layer->most_header_bytes, layer->header_bytes);
    return charge(layer, layer->input.produced);
}

static la_ssize_t give_block(UNUSED struct archive *archive, void *context, const void **data) {
    ArchiveInput *layer = context;
    Text block = TEXT("");
    if (layer->source_status == STATUS_OK) layer->source_status = next_block(layer, &block);
    *data = block.data;
    return layer->source_status == STATUS_OK ? (la_ssize_t)block.length : ARCHIVE_FATAL;
}

static la_int64_t seek(UNUSED struct archive *archive, void *context, la_int64_t offset, int whence) {
    ArchiveInput *layer = context;
    uint64_t length = zip_length(layer->input.source);
    uint64_t position = (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? layer->position : length) + (uint64_t)offset;
    if (position > length) return ARCHIVE_FATAL;
    layer->position = position;
    return (la_int64_t)position;
}

static Status produce_unpacked(Input *input, char *target, size_t capacity, size_t *length) {
    ArchiveInput *layer = (ArchiveInput *)input;
    la_ssize_t count = archive_read_data(layer->archive, target, capacity);
    if (count < 0 || layer->source_status != STATUS_OK) return refuse(layer);
    *length = (size_t)count;
    if (layer->kind == ARCHIVE_ZIP) expect_method(layer);
    return charge(layer, input->produced + *length);
}

static void release_archive(Input *input) {
    ArchiveInput *layer = (ArchiveInput *)input;
    archive_entry_free(layer->entry);
    archive_read_free(layer->archive);
    budget_refund(&input->task->budget, layer->charged);
    if (layer->utf8) freelocale(layer->utf8);
    buffer_free(&layer->block);
}

static int read_header(ArchiveInput *layer) {
    /* What is left of the last member is not held, so it must not count as header. */
    if (layer->has_member && archive_read_data_skip(layer->archive) == ARCHIVE_FATAL) return ARCHIVE_FATAL;
    layer->has_member = true;
    layer->is_in_header = true;
    layer->header_bytes = 0;
    int outcome = archive_read_next_header2(layer->archive, layer->entry);
    layer->is_in_header = false;
    return outcome;
}

/* A member of a tar that is the file itself, and in memory, is shown where it lies. libarchive then skips it. */
static bool show_in_place(ArchiveInput *layer) {
    Input *input = &layer->input;
    if (input->source->source || input->file->read) return false;
    Text content = input->file->content;
    uint64_t start = (uint64_t)archive_filter_bytes(layer->archive, 0);
    uint64_t size = (uint64_t)archive_entry_size(layer->entry);
    if (archive_entry_sparse_count(layer->entry) > 0 || start > content.length || size > content.length - start)
        return false;
    input->window = (Text){content.data + start, size};
    return true;
}

Status archive_next_member(Input *archive, Text *name) {
    ArchiveInput *layer = (ArchiveInput *)archive;
    *name = (Text){0};
    archive->window = TEXT("");
    archive->is_complete = true;
    while (!name->data) {
        TRY(task_check(archive->task));
        locale_t previous = uselocale(layer->utf8);
        int outcome = read_header(layer);
        bool is_found = outcome == ARCHIVE_OK || outcome == ARCHIVE_WARN;
        const char *path = is_found ? archive_entry_pathname(layer->entry) : NULL;
        uselocale(previous);
        if (layer->source_status != STATUS_OK || (!is_found && outcome != ARCHIVE_EOF)) return refuse(layer);
        if (!is_found) return STATUS_OK;
        if (archive_entry_filetype(layer->entry) == AE_IFREG) *name = text_from(path ? path : "");
    }
    archive->is_complete = layer->kind == ARCHIVE_TAR_OF_ARRAYS && show_in_place(layer);
    return STATUS_OK;
}

Status input_push_archive(Input **top, ArchiveKind kind) {
    Task *task = (*top)->task;
    if (kind == ARCHIVE_ZIP && (*top)->source) TRY(input_fill(*top, SIZE_MAX));
    TRY(input_push(top, sizeof(ArchiveInput)));
    ArchiveInput *layer = (ArchiveInput *)*top;
    layer->input.produce = produce_unpacked;
    layer->input.release = release_archive;
    layer->kind = kind;
    layer->is_in_header = true;
    layer->block.budget = &task->budget;
    layer->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    layer->archive = archive_read_new();
    layer->entry = archive_entry_new2(layer->archive);
    if (!layer->archive || !layer->entry) return task_fail_memory(task);
    int outcome = kind == ARCHIVE_ZIP ? archive_read_support_format_zip_seekable(layer->archive)
                                      : archive_read_support_format_tar(layer->archive);
    if (outcome != ARCHIVE_OK) return task_fail_memory(task);
    if (kind == ARCHIVE_ZIP) archive_read_set_seek_callback(layer->archive, seek);
    if (archive_read_open(layer->archive, layer, NULL, give_block, NULL) != ARCHIVE_OK) return refuse(layer);
    layer->is_open = true;
    return STATUS_OK;
}
