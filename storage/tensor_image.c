#include "storage/tensor_image.h"

#include <errno.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <zlib.h>

#include "core/sparse/parallel.h"

#define MAGIC "SINTERTS"
#define NOT_COMPRESSED UINT64_MAX
/* Arrays are hashed in pieces, so that all cores can take part. */
#define PIECE MEBIBYTE

enum { FIRST_HEADER_SIZE = offsetof(ImageHeader, description.is_dense) };
_Static_assert(FIRST_HEADER_SIZE == 224 && sizeof(ImageHeader) == 360 && MAX_ORDER == 16, "the layout is fixed");

static size_t header_size(const ImageHeader *header) {
    return header->version == FIRST_IMAGE_VERSION ? FIRST_HEADER_SIZE : sizeof *header;
}

/* ---- The arrays, in the file's order ---- */

typedef struct Section {
    void **array;
    uint64_t bytes;
} Section;

typedef struct Sections {
    Section items[3 * MAX_ORDER + 1];
    int count;
    uint64_t bytes, piece_count;
} Sections;

static uint64_t pieces_in(uint64_t bytes) { return bytes / PIECE + (bytes % PIECE != 0); }

static void add_section(Sections *sections, void *array, uint64_t count, size_t size) {
    uint64_t bytes = MINIMUM(saturating_multiply(count, size), UINT64_MAX / 64); /* so that no sum wraps */
    sections->items[sections->count++] = (Section){array, bytes};
    sections->bytes += bytes;
    sections->piece_count += pieces_in(bytes);
}

/* Needs all of the tensor but its arrays. */
static Sections sections_of(Tensor *tensor, const ImageDescription *description) {
    Sections sections = {0};
    Matrix *matrix = &tensor->matrix;
    bool has_matrix = tensor->shape.order <= 2 && !description->is_dense;
    if (has_matrix) {
        if (description->kept_counts[0] != NOT_COMPRESSED)
            add_section(&sections, &matrix->rows.coordinates, matrix->rows.count, 8);
        if (description->kept_counts[1] != NOT_COMPRESSED)
            add_section(&sections, &matrix->columns.coordinates, matrix->columns.count, 8);
        add_section(&sections, &matrix->row_start, (uint64_t)matrix->rows.count + 1, sizeof(Offset));
        add_section(&sections, &matrix->indices, description->entries, sizeof(Index));
    } else if (!description->is_dense) {
        for (int mode = 0; mode < tensor->shape.order; mode++)
            add_section(&sections, &tensor->list.coordinates[mode], description->entries, 8);
    }
    void **values = description->is_dense ? &tensor->dense.values : has_matrix ? &matrix->values : &tensor->list.values;
    add_section(&sections, values, description->entries, value_size(tensor_type(tensor)));
    for (int mode = 0; mode < tensor->shape.order; mode++) {
        if (!(description->labelled_modes >> mode & 1)) continue;
        add_section(&sections, &tensor->labels[mode].starts, tensor->shape.sizes[mode] + 1, sizeof(Offset));
        add_section(&sections, &tensor->labels[mode].text, description->label_bytes[mode], 1);
    }
    return sections;
}

static bool outline_axis(uint64_t extent, uint64_t kept_count, Axis *axis) {
    uint64_t count = kept_count == NOT_COMPRESSED ? extent : kept_count;
    *axis = (Axis){extent, (Index)count};
    return count <= MAX_AXIS_COUNT;
}

/* The tensor with no arrays yet; false if the description makes no sense. */
static bool outline(const ImageDescription *description, Tensor *tensor) {
    ValueType type;
    uint32_t order = description->order;
    Text type_name = {description->type, strnlen(description->type, sizeof description->type)};
    if (order < 1 || order > MAX_ORDER || !value_type_from_name(type_name, &type)) return false;
    *tensor = (Tensor){.shape.order = (int)order, .inferred_modes = description->inferred_modes, .matrix.type = type};
    memcpy(tensor->shape.sizes, description->sizes, sizeof description->sizes);
    for (uint32_t mode = 0; mode < order; mode++) {
        if (!(description->labelled_modes >> mode & 1)) continue;
        if (description->sizes[mode] > MAX_AXIS_COUNT) return false;
        tensor->labels[mode].count = (Index)description->sizes[mode];
    }
    if (description->is_dense) {
        tensor->list.type = type; /* until it has values, tensor_type looks at the sparse parts */
        tensor->dense = (DenseArray){tensor->shape, type};
        return description->entries == shape_elements(&tensor->shape);
    }
    if (tensor_has_matrix(tensor))
        return outline_axis(order == 2 ? description->sizes[0] : 1, description->kept_counts[0],
                            &tensor->matrix.rows) &&
               outline_axis(description->sizes[order - 1], description->kept_counts[1], &tensor->matrix.columns);
    tensor->list = entry_list_start(&tensor->shape, type);
    tensor->list.count = tensor->list.capacity = description->entries;
    return true;
}

/* ---- The digest ---- */

typedef struct Hashing {
    Budget *budget;
    const Sections *sections;
    Disk *disk; /* if set, each piece is first read: into its array, or into scratch if there is none */
    int descriptor;
    uint64_t offset;
    unsigned char *digests;
    _Atomic Status status;
    atomic_int cause;
} Hashing;

static void hash_piece(void *context, size_t piece, UNUSED size_t end, UNUSED int worker) {
    Hashing *job = context;
    unsigned char *digest = job->digests + piece * DIGEST_SIZE;
    const Section *section = job->sections->items;
    uint64_t offset = job->offset;
    for (; piece >= pieces_in(section->bytes); section++) {
        piece -= pieces_in(section->bytes);
        offset += section->bytes;
    }
    size_t length = MINIMUM(PIECE, section->bytes - piece * PIECE);
    unsigned char *scratch = *section->array ? NULL : memory_allocate(job->budget, length, 1);
    unsigned char *data = *section->array ? (unsigned char *)*section->array + piece * PIECE : scratch;
    Status status = data ? STATUS_OK : job->budget->memory_failure;
    if (data && job->disk) status = disk_read(job->disk, job->descriptor, offset + piece * PIECE, data, length);
    if (status == STATUS_OK && !SHA256(data, length, digest)) status = STATUS_OUT_OF_MEMORY;
    if (status != STATUS_OK) {
        job->cause = errno;
        job->status = status;
    }
    memory_free(scratch);
}

static Status compute_digest(Task *task, Hashing *job, const ImageHeader *header, unsigned char *digest) {
    size_t described = header_size(header) - offsetof(ImageHeader, description);
    size_t length = described + job->sections->piece_count * DIGEST_SIZE;
    unsigned char *summary = memory_allocate(&task->budget, length, 1);
    if (!summary) return task_fail_memory(task);
    job->digests = mempcpy(summary, &header->description, described);
    Status status = parallel_for(task, job->sections->piece_count, 1, hash_piece, job);
    if (status == STATUS_OK) status = job->status;
    if (status == STATUS_OK && !SHA256(summary, length, digest)) status = STATUS_OUT_OF_MEMORY;
    memory_free(summary);
    errno = job->cause;
    return status;
}

static uint32_t header_checksum(const Image *image) {
    const ImageHeader *header = &image->header;
    uLong checksum =
        crc32(0, (const Bytef *)&header->notes_length, header_size(header) - offsetof(ImageHeader, notes_length));
    return (uint32_t)crc32(checksum, (const Bytef *)image->info.notes, header->notes_length);
}

static void fill_info(Image *image, const Tensor *tensor, const Sections *sections) {
    TensorInfo *info = &image->info;
    for (size_t index = 0; index < DIGEST_SIZE; index++)
        snprintf(info->id.text + 2 * index, 3, "%02x", image->header.digest[index]);
    info->shape = tensor->shape;
    info->type = tensor_type(tensor);
    info->entries = image->header.description.entries;
    info->is_dense = image->header.description.is_dense;
    info->labelled_modes = image->header.description.labelled_modes;
    info->bytes = header_size(&image->header) + image->header.notes_length + sections->bytes;
}

/* ---- Writing ---- */

static uint32_t gather_notes(const Diagnostics *notes, char *text) {
    size_t length = 0;
    for (const Diagnostic *note = notes ? notes->first : NULL; note; note = note->next)
        if (note->severity == SEVERITY_REMARK && length + strlen(note->message) + 1 < MAX_STORED_NOTES)
            length += snprintf(text + length, MAX_STORED_NOTES - length, "%s\n", note->message);
    return (uint32_t)length;
}

static uint64_t kept_count(const Axis *axis) { return axis->coordinates ? axis->count : NOT_COMPRESSED; }

Status image_describe(Task *task, const Tensor *tensor, const Diagnostics *notes, Image *image) {
    *image = (Image){0};
    ImageHeader *header = &image->header;
    ImageDescription *description = &header->description;
    *description =
        (ImageDescription){.order = tensor->shape.order,
                           .inferred_modes = tensor->inferred_modes,
                           .entries = tensor_entries(tensor),
                           .kept_counts = {kept_count(&tensor->matrix.rows), kept_count(&tensor->matrix.columns)}};
    description->is_dense = tensor_is_dense(tensor);
    for (int mode = 0; mode < tensor->shape.order; mode++) {
        if (!labels_exist(&tensor->labels[mode])) continue;
        description->labelled_modes |= 1U << mode;
        description->label_bytes[mode] = labels_text_size(&tensor->labels[mode]);
    }
    header->version = description->is_dense || description->labelled_modes ? IMAGE_VERSION : FIRST_IMAGE_VERSION;
    header->version_complement = ~header->version;
    memcpy(header->magic, MAGIC, sizeof header->magic);
    snprintf(description->type, sizeof description->type, "%s", value_type_name(tensor_type(tensor)));
    memcpy(description->sizes, tensor->shape.sizes, tensor->shape.order * sizeof(uint64_t));

    Tensor view = *tensor;
    Sections sections = sections_of(&view, description);
    TRY(compute_digest(task, &(Hashing){&task->budget, &sections}, header, header->digest));
    header->notes_length = gather_notes(notes, image->info.notes);
    header->checksum = header_checksum(image);
    fill_info(image, tensor, &sections);
    return STATUS_OK;
}

Status image_write(Task *task, Disk *disk, int descriptor, const Image *image, const Tensor *tensor) {
    TRY(disk_append(disk, descriptor, &image->header, header_size(&image->header)));
    TRY(disk_append(disk, descriptor, image->info.notes, image->header.notes_length));
    Tensor view = *tensor;
    Sections sections = sections_of(&view, &image->header.description);
    for (const Section *section = sections.items; section < sections.items + sections.count; section++)
        for (uint64_t done = 0; done < section->bytes; done += PIECE) {
            TRY(task_check(task));
            TRY(disk_append(disk, descriptor, (const char *)*section->array + done,
                            MINIMUM(PIECE, section->bytes - done)));
        }
    return STATUS_OK;
}

/* ---- Reading ---- */

static bool has_sound_prefix(const ImageHeader *header) {
    return memcmp(header->magic, MAGIC, sizeof header->magic) == 0 && header->version == ~header->version_complement;
}

bool image_is_newer(const Image *image) {
    return has_sound_prefix(&image->header) && image->header.version > IMAGE_VERSION;
}

Status image_read_header(Disk *disk, int descriptor, uint64_t size, Text id, Image *image) {
    *image = (Image){0};
    ImageHeader *header = &image->header;
    TRY(disk_read(disk, descriptor, 0, header, MINIMUM(size, sizeof *header)));
    if (!has_sound_prefix(header) || header->version < FIRST_IMAGE_VERSION || header->version > IMAGE_VERSION ||
        header->notes_length >= MAX_STORED_NOTES)
        return STATUS_DAMAGED;
    memset((char *)header + header_size(header), 0, sizeof *header - header_size(header));
    TRY(disk_read(disk, descriptor, header_size(header), image->info.notes, header->notes_length));
    Tensor tensor;
    if (header->checksum != header_checksum(image) || !outline(&header->description, &tensor)) return STATUS_DAMAGED;
    Sections sections = sections_of(&tensor, &header->description);
    fill_info(image, &tensor, &sections);
    return image->info.bytes == size && text_is(id, image->info.id.text) ? STATUS_OK : STATUS_DAMAGED;
}

Status image_read_tensor(Task *task, Disk *disk, int descriptor, const Image *image, Tensor *result) {
    const ImageHeader *header = &image->header;
    Tensor tensor;
    if (!outline(&header->description, &tensor)) return STATUS_DAMAGED;
    Sections sections = sections_of(&tensor, &header->description);
    Status status = STATUS_OK;
    for (int index = 0; result && index < sections.count && status == STATUS_OK; index++) {
        *sections.items[index].array = memory_allocate(&task->budget, sections.items[index].bytes, 1);
        if (!*sections.items[index].array) status = task_fail_memory(task);
    }
    Hashing job = {&task->budget, &sections, disk, descriptor, header_size(header) + header->notes_length};
    unsigned char digest[DIGEST_SIZE];
    if (status == STATUS_OK) status = compute_digest(task, &job, header, digest);
    if (status == STATUS_OK && memcmp(digest, header->digest, sizeof digest) != 0) status = STATUS_DAMAGED;
    if (status == STATUS_OK && result)
        *result = tensor;
    else
        tensor_free(&tensor);
    return status;
}
