/* The layouts of scipy.sparse.save_npz and pydata/sparse's save_npz, and their arrays as numpy.savez saves them. */
#include <inttypes.h>

#include "core/formats/containers/archive.h"
#include "core/formats/numpy/npy.h"
#include "core/formats/numpy/npz.h"
#include "core/sparse/parallel.h"

typedef enum NpzMember {
    FORMAT,
    SHAPE,
    DATA,
    INDICES,
    INDPTR,
    ROW,
    COL,
    COORDS,
    OFFSETS,
    AXES,
    FILL,
    MEMBER_COUNT
} NpzMember;
static const char *const member_names[MEMBER_COUNT] = {
    "format.npy", "shape.npy",  "data.npy",    "indices.npy",         "indptr.npy",    "row.npy",
    "col.npy",    "coords.npy", "offsets.npy", "compressed_axes.npy", "fill_value.npy"};

typedef struct Npz {
    Input *input;
    NpyArray members[MEMBER_COUNT];
    char names[1024]; /* of all that the zip holds */
    Shape shape;      /* a vector is n x 1 */
    bool is_vector;
    ValueType type;
    Listing *listing;
} Npz;

static Status load_members(Npz *npz) {
    for (;;) {
        Text name;
        TRY(archive_next_member(npz->input, &name));
        if (!name.data) return STATUS_OK;
        quote_into_list(npz->names, sizeof npz->names, name);
        for (int member = 0; member < MEMBER_COUNT; member++) {
            NpyArray *array = &npz->members[member];
            if (!text_is(name, member_names[member])) continue;
            if (array->name) return input_refuse(npz->input, "the member %s appears twice", array->name);
            array->name = member_names[member];
            TRY(npy_load(npz->input, array));
            break;
        }
    }
}

/* ---- Checks ---- */

static Status require_member(const Npz *npz, NpzMember member, int dimensions) {
    const NpyArray *array = &npz->members[member];
    if (!array->name)
        return input_refuse(npz->input, "the zip has no member %s, which a sparse tensor needs; it holds %s",
                            member_names[member], npz->names);
    if (!array->data || (member != FORMAT && !npy_domain(array)))
        return input_refuse(npz->input,
                            "the member %s has dtype %s; only bool, integers, float32, float64, complex64 and "
                            "complex128 are read",
                            array->name, quote(text_from(array->dtype)).text);
    if (array->dimensions == dimensions) return STATUS_OK;
    return input_refuse(npz->input, "the member %s has %d dimensions, not %d", array->name, array->dimensions,
                        dimensions);
}

static Status require_length(const Npz *npz, NpzMember member, uint64_t length, uint64_t expected) {
    if (length == expected) return STATUS_OK;
    return input_refuse(npz->input,
                        "lengths disagree: the member %s has %" PRIu64 " elements, where %" PRIu64 " are needed",
                        member_names[member], length, expected);
}

static Status require_integers(const Npz *npz, NpzMember member, int dimensions) {
    const NpyArray *array = &npz->members[member];
    TRY(require_member(npz, member, dimensions));
    if (array->kind == 'i' || array->kind == 'u') return STATUS_OK;
    return input_refuse(npz->input, "the member %s has dtype %s, not integers", array->name,
                        quote(text_from(array->dtype)).text);
}

typedef struct IndexCopy {
    const NpyArray *source;
    size_t offset;
    uint64_t extent;
    EntryList *list; /* NULL only to check */
    int mode;
    atomic_bool is_out_of_range;
} IndexCopy;

static void copy_index_range(void *context, size_t begin, size_t end, UNUSED int worker) {
    IndexCopy *job = context;
    const NpyArray source = *job->source;
    uint64_t largest = 0;
    for (size_t entry = begin; entry < end; entry++) {
        uint64_t index = (uint64_t)npy_integer(&source, job->offset + entry);
        largest = MAXIMUM(largest, index);
        if (job->list) entry_list_set_coordinate(job->list, job->mode, entry, index);
    }
    if (largest >= job->extent) job->is_out_of_range = true;
}

static Status copy_indices(const Npz *npz, IndexCopy *job, size_t count) {
    TRY(parallel_for(npz->input->task, count, LIGHT_GRAIN, copy_index_range, job));
    if (!job->is_out_of_range) return STATUS_OK;
    size_t position = job->offset;
    while ((uint64_t)npy_integer(job->source, position) < job->extent) position++;
    return input_refuse(npz->input,
                        "the member %s has the index %" PRId64 " at position %zu, out of range for a size of %" PRIu64,
                        job->source->name, npy_integer(job->source, position), position, job->extent);
}

/* `indptr`, for `outer` runs of as many items as `data` has. */
static Status check_starts(const Npz *npz, uint64_t outer) {
    const NpyArray *indptr = &npz->members[INDPTR], *indices = &npz->members[INDICES];
    TRY(require_integers(npz, INDPTR, 1));
    TRY(require_integers(npz, INDICES, 1));
    TRY(require_length(npz, INDPTR, indptr->count, outer + 1));
    TRY(require_length(npz, INDICES, indices->count, npz->members[DATA].shape[0]));
    if (npy_integer(indptr, 0) != 0) return input_refuse(npz->input, "the member %s does not start at 0", indptr->name);
    for (size_t position = 1; position <= outer; position++) {
        if (position % LIGHT_GRAIN == 0) TRY(task_check(npz->input->task));
        if (npy_integer(indptr, position) < npy_integer(indptr, position - 1))
            return input_refuse(npz->input, "the member %s falls at position %zu", indptr->name, position);
    }
    return require_length(npz, INDICES, indices->count, (uint64_t)npy_integer(indptr, outer));
}

/* Every run ascends strictly if the indices fail to rise only where one starts. */
typedef struct IndexSurvey {
    const NpyArray *indptr;
    const uint32_t *indices;
    uint32_t extent;
    _Atomic uint64_t falls, falls_at_starts;
    atomic_bool is_out_of_range;
} IndexSurvey;

static void survey_indices(void *context, size_t begin, size_t end, UNUSED int worker) {
    IndexSurvey *survey = context;
    const uint32_t *indices = survey->indices;
    uint32_t extent = survey->extent, outside = indices[0] >= extent;
    uint64_t falls = 0;
    size_t entry = MAXIMUM(begin, 1);
    /* The compiler makes vector instructions of a loop whose length it knows. */
    enum { BATCH = 256 };
    for (; entry + BATCH <= end; entry += BATCH) {
        const uint32_t *before = indices + entry - 1;
        uint32_t count = 0;
        for (size_t at = 0; at < BATCH; at++) {
            count += before[at] >= before[at + 1];
            outside |= before[at + 1] >= extent;
        }
        falls += count;
    }
    for (; entry < end; entry++) {
        falls += indices[entry - 1] >= indices[entry];
        outside |= indices[entry] >= extent;
    }
    survey->falls += falls;
    if (outside) survey->is_out_of_range = true;
}

static void survey_starts(void *context, size_t begin, size_t end, UNUSED int worker) {
    IndexSurvey *survey = context;
    const NpyArray indptr = *survey->indptr;
    uint64_t falls = 0;
    for (size_t run = begin; run < end; run++) {
        int64_t start = npy_integer(&indptr, run);
        if (start > 0 && start < npy_integer(&indptr, run + 1))
            falls += survey->indices[start - 1] >= survey->indices[start];
    }
    survey->falls_at_starts += falls;
}

/* After check_starts. *ascend is only set for 32-bit indices, which are the usual ones. */
static Status check_indices(const Npz *npz, uint64_t extent, bool *ascend) {
    const NpyArray *indptr = &npz->members[INDPTR], *indices = &npz->members[INDICES];
    if (indices->item_size == sizeof(uint32_t) && extent <= INT32_MAX) {
        IndexSurvey survey = {indptr, indices->data, (uint32_t)extent};
        TRY(parallel_for(npz->input->task, indices->count, LIGHT_GRAIN, survey_indices, &survey));
        TRY(parallel_for(npz->input->task, indptr->count - 1, LIGHT_GRAIN / 4, survey_starts, &survey));
        *ascend = survey.falls == survey.falls_at_starts;
        if (!survey.is_out_of_range) return STATUS_OK;
    }
    return copy_indices(npz, &(IndexCopy){indices, .extent = extent}, indices->count);
}

/* ---- Layouts ---- */

/* With one entry for each element of `data`. */
static Status start_list(Npz *npz) {
    EntryList *list = &npz->listing->list;
    *list = entry_list_start(&npz->shape, npz->type);
    TRY(npy_own(npz->input->task, &npz->members[DATA]));
    TRY(npy_take_values(npz->input, &npz->members[DATA], npz->type, &list->values));
    list->count = npz->members[DATA].count;
    return entry_list_set_capacity(npz->input->task, list, list->count);
}

/* A set of modes is a bit for each. Indices run over them in C order, as over a single mode of this size. */
static uint64_t size_of_modes(const Shape *shape, unsigned modes) {
    uint64_t size = 1;
    for (; modes; modes &= modes - 1) size = saturating_multiply(size, shape->sizes[__builtin_ctz(modes)]);
    return MINIMUM(size, INT64_MAX);
}

static ALWAYS_INLINE void set_coordinates(EntryList *list, Offset entry, unsigned modes, uint64_t index) {
    while (modes & (modes - 1)) {
        int last = 31 - __builtin_clz(modes);
        entry_list_set_coordinate(list, last, entry, index % list->shape.sizes[last]);
        index /= list->shape.sizes[last];
        modes ^= 1U << last;
    }
    entry_list_set_coordinate(list, __builtin_ctz(modes), entry, index);
}

static Status adopt_member(Npz *npz, NpzMember member, ValueType type, MatrixPart part, void **array) {
    TRY(npy_take_values(npz->input, &npz->members[member], type, array));
    if (npz->members[member].is_borrowed) npz->listing->rows.borrowed |= part;
    return STATUS_OK;
}

static Status adopt_rows(Npz *npz, bool are_sorted) {
    Matrix *matrix = &npz->listing->rows;
    *matrix = (Matrix){npz->type, axis_plain(npz->shape.sizes[0]), axis_plain(npz->shape.sizes[1])};
    npz->listing->has_sorted_rows = are_sorted;
    TRY(adopt_member(npz, DATA, npz->type, MATRIX_VALUES, &matrix->values));
    TRY(adopt_member(npz, INDPTR, VALUE_I64, MATRIX_ROW_START, (void **)&matrix->row_start));
    TRY(adopt_member(npz, INDICES, VALUE_I32, MATRIX_INDICES, (void **)&matrix->indices));
    const ValueRules *rules = &npz->listing->values;
    /* Rows are sorted where they lie only if both arrays move, so that the file keeps its meaning. */
    bool is_half_borrowed = npz->members[DATA].is_borrowed != npz->members[INDICES].is_borrowed;
    bool will_change = (!are_sorted && is_half_borrowed) || rules->is_ignored || rules->domain.type != npz->type;
    return will_change ? matrix_own(npz->input->task, matrix) : STATUS_OK;
}

enum { BY_ROWS = 1, BY_COLUMNS = 2 };

/* `indptr` runs over the outer modes and `indices` over the others, both counting blocks of height x width. */
static Status read_compressed(Npz *npz, unsigned outer_modes, uint64_t height, uint64_t width) {
    const NpyArray *indptr = &npz->members[INDPTR], *indices = &npz->members[INDICES];
    unsigned inner_modes = ((1U << npz->shape.order) - 1) ^ outer_modes;
    uint64_t outer_size = size_of_modes(&npz->shape, outer_modes), inner_size = size_of_modes(&npz->shape, inner_modes);
    bool ascend = false;
    TRY(check_starts(npz, outer_size / height));
    TRY(check_indices(npz, inner_size / width, &ascend));
    if (outer_modes == BY_ROWS && inner_modes == BY_COLUMNS && height == 1 && width == 1 &&
        !npz->input->file->options.permute_count && !axis_wants_compression(outer_size, indices->count) &&
        !axis_wants_compression(inner_size, indices->count))
        return adopt_rows(npz, ascend);
    TRY(start_list(npz));
    Offset entry = 0;
    for (uint64_t block = 0, outer = 0; block < indices->count; block++) {
        while ((uint64_t)npy_integer(indptr, outer + 1) <= block) outer++;
        uint64_t inner = (uint64_t)npy_integer(indices, block);
        for (uint64_t row = 0; row < height; row++)
            for (uint64_t column = 0; column < width; column++, entry++) {
                if (entry % LIGHT_GRAIN == 0) TRY(task_check(npz->input->task));
                set_coordinates(&npz->listing->list, entry, outer_modes, outer * height + row);
                set_coordinates(&npz->listing->list, entry, inner_modes, inner * width + column);
            }
    }
    return STATUS_OK;
}

/* scipy stores a vector as one row, which is our one column. */
static Status read_csr(Npz *npz) { return read_compressed(npz, npz->is_vector ? BY_COLUMNS : BY_ROWS, 1, 1); }
static Status read_csc(Npz *npz) { return read_compressed(npz, BY_COLUMNS, 1, 1); }

/* With no `format`, only the length of `indptr` tells CSC from CSR. */
static Status read_bare_compressed(Npz *npz) {
    const uint64_t *sizes = npz->shape.sizes;
    if (sizes[0] == sizes[1])
        diagnostics_add(&npz->input->task->diagnostics, SEVERITY_REMARK, input_place(npz->input),
                        "the file names no layout, and was read as CSR; if it is CSC, set %spermute=1,0",
                        input_prefix(npz->input));
    return sizes[0] != sizes[1] && npz->members[INDPTR].count == sizes[1] + 1 ? read_csc(npz) : read_csr(npz);
}

static Status read_bsr(Npz *npz) {
    const uint64_t *sizes = npz->shape.sizes;
    uint64_t height = npz->members[DATA].shape[1], width = npz->members[DATA].shape[2];
    if (height == 0 || width == 0 || sizes[0] % height || sizes[1] % width)
        return input_refuse(npz->input,
                            "the blocks of the member data.npy, %" PRIu64 " x %" PRIu64 ", do not tile the shape %s",
                            height, width, shape_text(&npz->shape).text);
    return read_compressed(npz, BY_ROWS, height, width);
}

/* One mode's coordinates are a member, or a row of `coords`. */
static Status read_coordinates(Npz *npz, NpzMember member, int mode) {
    EntryList *list = &npz->listing->list;
    const NpyArray *array = &npz->members[member];
    bool is_table = member == COORDS;
    TRY(require_integers(npz, member, 1 + is_table));
    if (is_table) TRY(require_length(npz, member, array->shape[0], npz->shape.order - npz->is_vector));
    TRY(require_length(npz, member, array->shape[is_table], list->count));
    size_t offset = is_table ? mode * list->count : 0;
    return copy_indices(npz, &(IndexCopy){array, offset, npz->shape.sizes[mode], list, mode}, list->count);
}

static Status read_vector(Npz *npz, NpzMember member) {
    EntryList *list = &npz->listing->list;
    TRY(start_list(npz));
    memset(list->coordinates[1], 0, list->count * entry_list_coordinate_size(list));
    return read_coordinates(npz, member, 0);
}

static Status read_coo(Npz *npz) {
    bool has_coords = npz->members[COORDS].name || npz->shape.order > 2;
    if (npz->is_vector) return read_vector(npz, has_coords ? COORDS : COL);
    TRY(start_list(npz));
    for (int mode = 0; mode < npz->shape.order; mode++)
        TRY(read_coordinates(npz, has_coords ? COORDS : mode == 0 ? ROW : COL, mode));
    return STATUS_OK;
}

static Status read_gcxs(Npz *npz) {
    const NpyArray *axes = &npz->members[AXES];
    if (npz->is_vector) return read_vector(npz, INDICES);
    TRY(require_integers(npz, AXES, 1));
    unsigned modes = 0;
    bool is_valid = axes->count >= 1 && axes->count < (uint64_t)npz->shape.order;
    for (size_t index = 0; is_valid && index < axes->count; index++) {
        uint64_t mode = (uint64_t)npy_integer(axes, index);
        is_valid = mode < (uint64_t)npz->shape.order && modes >> mode == 0;
        if (is_valid) modes |= 1U << mode;
    }
    if (is_valid) return read_compressed(npz, modes, 1, 1);
    return input_refuse(npz->input,
                        "the member %s must list some of the %d dimensions, but not all, in ascending order",
                        axes->name, npz->shape.order);
}

static Status read_dia(Npz *npz) {
    const NpyArray *offsets = &npz->members[OFFSETS], *data = &npz->members[DATA];
    TRY(require_integers(npz, OFFSETS, 1));
    TRY(require_length(npz, OFFSETS, offsets->count, data->shape[0]));
    TRY(start_list(npz));
    EntryList *list = &npz->listing->list;
    list->count = 0;
    for (Offset index = 0; index < data->count; index++) {
        if (index % LIGHT_GRAIN == 0) TRY(task_check(npz->input->task));
        uint64_t column = index % data->shape[1], row = column - (uint64_t)npy_integer(offsets, index / data->shape[1]);
        Element value = element_load(list->type, list->values, index);
        if (row >= npz->shape.sizes[0] || column >= npz->shape.sizes[1] || element_is_zero(list->type, value)) continue;
        entry_list_set_coordinate(list, 0, list->count, row);
        entry_list_set_coordinate(list, 1, list->count, column);
        element_store(list->type, list->values, list->count++, value);
    }
    return STATUS_OK;
}

typedef struct NpzLayout {
    const char *name; /* as the member `format` has it */
    NpzMember key;    /* with no `format`, the first layout whose member is there is taken */
    int data_dimensions, least_order, most_order;
    Status (*read)(Npz *npz);
} NpzLayout;

static const NpzLayout layouts[] = {
    {"gcxs", AXES, 1, 1, MAX_ORDER, read_gcxs}, {"coo", COORDS, 1, 1, MAX_ORDER, read_coo},
    {"coo", ROW, 1, 1, MAX_ORDER, read_coo},    {"dia", OFFSETS, 2, 2, 2, read_dia},
    {"csr", FORMAT, 1, 1, 2, read_csr},         {"csc", FORMAT, 1, 2, 2, read_csc},
    {"bsr", FORMAT, 3, 2, 2, read_bsr},         {"csr or csc", INDPTR, 1, 1, 2, read_bare_compressed},
};

/* ---- The whole ---- */

static Status find_layout(const Npz *npz, const NpzLayout **layout) {
    const NpyArray *format = &npz->members[FORMAT];
    for (const NpzLayout *known = layouts; !format->name && known < layouts + COUNT_OF(layouts); known++) {
        *layout = known;
        if (npz->members[known->key].name) return STATUS_OK;
    }
    TRY(require_member(npz, FORMAT, 0));
    char name[16] = "";
    size_t step = format->kind == 'U' ? 4 : 1;
    for (size_t index = 0; index < MINIMUM(format->item_size / step, sizeof name - 1); index++)
        name[index] = ((const char *)format->data)[index * step];
    for (*layout = layouts; *layout < layouts + COUNT_OF(layouts); ++*layout)
        if (strcmp(name, (*layout)->name) == 0) return STATUS_OK;
    return input_refuse(npz->input, "unknown layout %s in the member format.npy; expected csr, csc, coo, bsr or dia",
                        quote(text_from(name)).text);
}

static Status read_shape(Npz *npz, const NpzLayout *layout) {
    const NpyArray *array = &npz->members[SHAPE];
    Shape *shape = &npz->shape;
    *shape = npz->input->file->options.shape;
    if (!array->name && !shape->order)
        return input_refuse(npz->input, "the zip has no member shape.npy; set %sshape", input_prefix(npz->input));
    if (array->name) TRY(require_integers(npz, SHAPE, 1));
    uint64_t order = array->name ? array->count : (uint64_t)shape->order;
    if (order < (uint64_t)layout->least_order || order > (uint64_t)layout->most_order)
        return input_refuse(npz->input, "the shape has %" PRIu64 " sizes; %s takes %d to %d", order, layout->name,
                            layout->least_order, layout->most_order);
    for (size_t mode = 0; mode < array->count; mode++) {
        shape->sizes[mode] = (uint64_t)npy_integer(array, mode);
        if (shape->sizes[mode] > MAX_EXTENT)
            return input_refuse(npz->input, "the member shape.npy has the size %" PRId64 "; the range is 0 to 2^60",
                                npy_integer(array, mode));
    }
    npz->is_vector = order == 1;
    shape->order = MAXIMUM((int)order, 2);
    if (npz->is_vector) shape->sizes[1] = 1;
    return options_check_shape(npz->input, shape);
}

/* pydata/sparse lets the positions that are not stored have any one value. */
static Status check_fill_value(Npz *npz) {
    NpyArray *fill = &npz->members[FILL];
    if (!fill->name) return STATUS_OK;
    TRY(require_member(npz, FILL, 0));
    ValueType type = npy_domain(fill)->type;
    void *value;
    TRY(npy_own(npz->input->task, fill));
    TRY(npy_take_values(npz->input, fill, type, &value));
    bool is_zero = element_is_zero(type, element_load(type, value, 0));
    memory_free(value);
    if (is_zero) return STATUS_OK;
    return input_refuse(npz->input, "the member fill_value.npy is not 0, and a position with no entry cannot have a "
                                    "value; save the tensor with a fill_value of 0");
}

/* Gives `count` values the type that the request asks for. */
static Status retype(const Npz *npz, Offset count, ValueType *type, void **values) {
    Task *task = npz->input->task;
    ValueType wanted = npz->listing->values.domain.type;
    bool drops_values = npz->listing->values.is_ignored;
    if (wanted == *type && !drops_values) return STATUS_OK;
    void *source = *values, *target = memory_allocate(&task->budget, count, value_size(wanted));
    if (!target) return task_fail_memory(task);
    Status status = STATUS_OK;
    for (Offset first = 0; first < count && status == STATUS_OK; first += LIGHT_GRAIN) {
        size_t length = MINIMUM(count - first, LIGHT_GRAIN), done = length;
        void *piece = values_at(wanted, target, first);
        if (drops_values)
            values_fill(wanted, piece, length, element_from_integer(wanted, 1));
        else
            done = values_convert(CONVERSION_CHECKED, *type, values_at(*type, source, first), wanted, piece, length);
        status = done == length
                     ? task_check(task)
                     : input_refuse(npz->input, "value %" PRIu64 " of the member data.npy does not fit %stype=%s",
                                    first + done, input_prefix(npz->input), value_type_name(wanted));
    }
    memory_free(source);
    *values = target;
    *type = wanted;
    return status;
}

static Status read_arrays(Npz *npz) {
    const NpzLayout *layout = layouts;
    NpyArray *data = &npz->members[DATA];
    TRY(load_members(npz));
    TRY(find_layout(npz, &layout));
    TRY(require_member(npz, DATA, layout->data_dimensions));
    TRY(read_shape(npz, layout));
    TRY(check_fill_value(npz));
    bool has_blocks = data->dimensions == 3 && (data->shape[1] > 1 || data->shape[2] > 1);
    TRY(options_choose_values(npz->input, *npy_domain(data), has_blocks, &npz->listing->values));
    npz->type = npy_domain(data)->type;
    TRY(layout->read(npz));
    npz->listing->is_vector = npz->is_vector;

    Matrix *rows = &npz->listing->rows;
    EntryList *list = &npz->listing->list;
    return rows->row_start ? retype(npz, data->count, &rows->type, &rows->values)
                           : retype(npz, list->count, &list->type, &list->values);
}

Status npz_read(Input *archive, Listing *listing) {
    const ReadOptions *options = &archive->file->options;
    if (options->has_index_base && options->index_base != 0)
        return input_refuse(archive, "the indices of an .npz are 0-based, so %sindex_base=1 cannot apply",
                            input_prefix(archive));
    Npz npz = {archive, .listing = listing};
    Status status = read_arrays(&npz);
    for (int member = 0; member < MEMBER_COUNT; member++) npy_free(&npz.members[member]);
    return status;
}
