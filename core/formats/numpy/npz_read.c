/* scipy.sparse.save_npz, in each of its layouts. */
#include <inttypes.h>

#include "core/formats/containers/archive.h"
#include "core/formats/common/listing.h"
#include "core/formats/numpy/npy.h"
#include "core/sparse/parallel.h"

typedef enum Member { FORMAT, SHAPE, DATA, INDICES, INDPTR, ROW, COL, COORDS, OFFSETS, MEMBER_COUNT } Member;
static const char *const member_names[MEMBER_COUNT] = {"format.npy",  "shape.npy",  "data.npy",
                                                       "indices.npy", "indptr.npy", "row.npy",
                                                       "col.npy",     "coords.npy", "offsets.npy"};

typedef struct Npz {
    Input *input;
    NpyArray members[MEMBER_COUNT];
    char names[1024]; /* of all that the zip holds */
    Shape shape;      /* a vector is 1 x n, as scipy stores it */
    bool is_vector;
    Domain domain;
    void *values; /* `data`, in the domain's type */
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

static Status require_member(const Npz *npz, Member member, int dimensions) {
    const NpyArray *array = &npz->members[member];
    if (!array->name)
        return input_refuse(npz->input,
                            "the zip has no member %s, so scipy.sparse.save_npz did not write it; it holds %s",
                            member_names[member], npz->names);
    if (array->dimensions == dimensions) return STATUS_OK;
    return input_refuse(npz->input, "the member %s has %d dimensions, not %d", array->name, array->dimensions,
                        dimensions);
}

static Status require_length(const Npz *npz, Member member, uint64_t length, uint64_t expected) {
    if (length == expected) return STATUS_OK;
    return input_refuse(npz->input,
                        "lengths disagree: the member %s has %" PRIu64 " elements, where %" PRIu64 " are needed",
                        member_names[member], length, expected);
}

static Status require_integers(const Npz *npz, Member member, int dimensions) {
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

/* `indptr` and `indices`, for `outer` runs over `inner` positions and as many items as `data` has. */
static Status check_compressed(const Npz *npz, uint64_t outer, uint64_t inner) {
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
    TRY(require_length(npz, INDICES, indices->count, (uint64_t)npy_integer(indptr, outer)));
    return copy_indices(npz, &(IndexCopy){indices, .extent = inner}, indices->count);
}

/* ---- Layouts ---- */

/* With one entry for each element of `data`. */
static Status start_list(Npz *npz) {
    EntryList *list = &npz->listing->list;
    *list = entry_list_start(&npz->shape, npz->domain.type);
    list->values = npz->values;
    npz->values = NULL;
    list->count = npz->members[DATA].count;
    return entry_list_set_capacity(npz->input->task, list, list->count);
}

/* CSR is the case of 1 x 1 blocks. */
static Status expand_blocks(Npz *npz, int outer_mode, uint64_t height, uint64_t width) {
    const NpyArray *indptr = &npz->members[INDPTR], *indices = &npz->members[INDICES];
    TRY(start_list(npz));
    EntryList *list = &npz->listing->list;
    Offset entry = 0;
    for (uint64_t block = 0, outer = 0; block < indices->count; block++) {
        while ((uint64_t)npy_integer(indptr, outer + 1) <= block) outer++;
        uint64_t inner = (uint64_t)npy_integer(indices, block);
        for (uint64_t row = 0; row < height; row++)
            for (uint64_t column = 0; column < width; column++, entry++) {
                if (entry % LIGHT_GRAIN == 0) TRY(task_check(npz->input->task));
                entry_list_set_coordinate(list, outer_mode, entry, outer * height + row);
                entry_list_set_coordinate(list, 1 - outer_mode, entry, inner * width + column);
            }
    }
    return STATUS_OK;
}

typedef struct OrderCheck {
    const Matrix *matrix;
    atomic_bool is_unsorted;
} OrderCheck;

/* An index may fall only where a row starts. */
static void check_order(void *context, size_t begin, size_t end, UNUSED int worker) {
    OrderCheck *check = context;
    const Matrix *matrix = check->matrix;
    Index row = matrix_row_of(matrix, begin);
    bool falls = false;
    for (; matrix->row_start[row] < end; row++) {
        Offset last = MINIMUM(matrix->row_start[row + 1], end);
        for (Offset entry = MAXIMUM(matrix->row_start[row] + 1, begin); entry < last; entry++)
            falls |= matrix->indices[entry - 1] >= matrix->indices[entry];
    }
    if (falls) check->is_unsorted = true;
}

static Status adopt_rows(Npz *npz) {
    Task *task = npz->input->task;
    NpyArray *indices = &npz->members[INDICES];
    Matrix *matrix = &npz->listing->rows;
    *matrix = (Matrix){npz->domain.type, axis_plain(npz->shape.sizes[0]), axis_plain(npz->shape.sizes[1]),
                       .values = npz->values};
    npz->values = NULL;
    TRY(npy_take_values(task, &npz->members[INDPTR], VALUE_I64, (void **)&matrix->row_start));
    TRY(npy_take_values(task, indices, VALUE_I32, (void **)&matrix->indices));
    OrderCheck check = {matrix};
    TRY(parallel_for(task, indices->count, LIGHT_GRAIN, check_order, &check));
    npz->listing->are_rows_sorted = !check.is_unsorted;
    return STATUS_OK;
}

static Status read_csr(Npz *npz) {
    const uint64_t *sizes = npz->shape.sizes;
    Offset count = npz->members[DATA].count;
    TRY(check_compressed(npz, sizes[0], sizes[1]));
    bool is_as_stored = !npz->is_vector && !npz->input->file->options.permute_count &&
                        !axis_wants_labels(sizes[0], count) && !axis_wants_labels(sizes[1], count);
    return is_as_stored ? adopt_rows(npz) : expand_blocks(npz, 0, 1, 1);
}

static Status read_csc(Npz *npz) {
    TRY(check_compressed(npz, npz->shape.sizes[1], npz->shape.sizes[0]));
    return expand_blocks(npz, 1, 1, 1);
}

static Status read_bsr(Npz *npz) {
    const uint64_t *sizes = npz->shape.sizes;
    uint64_t height = npz->members[DATA].shape[1], width = npz->members[DATA].shape[2];
    if (height == 0 || width == 0 || sizes[0] % height || sizes[1] % width)
        return input_refuse(npz->input,
                            "the blocks of the member data.npy, %" PRIu64 " x %" PRIu64 ", do not tile the shape %s",
                            height, width, shape_text(&npz->shape).text);
    TRY(check_compressed(npz, sizes[0] / height, sizes[1] / width));
    return expand_blocks(npz, 0, height, width);
}

static Status read_coo(Npz *npz) {
    TRY(start_list(npz));
    EntryList *list = &npz->listing->list;
    const NpyArray *coords = &npz->members[COORDS];
    bool has_coords = coords->name || npz->shape.order > 2;
    int first_mode = has_coords && npz->is_vector;
    if (has_coords) {
        TRY(require_integers(npz, COORDS, 2));
        TRY(require_length(npz, COORDS, coords->shape[0], npz->shape.order - first_mode));
    }
    if (first_mode) memset(list->coordinates[0], 0, list->count * entry_list_coordinate_size(list));
    for (int mode = first_mode; mode < npz->shape.order; mode++) {
        Member member = has_coords ? COORDS : mode == 0 ? ROW : COL;
        const NpyArray *array = &npz->members[member];
        TRY(require_integers(npz, member, 1 + has_coords));
        TRY(require_length(npz, member, array->shape[has_coords], list->count));
        size_t offset = has_coords ? (mode - first_mode) * list->count : 0;
        TRY(copy_indices(npz, &(IndexCopy){array, offset, npz->shape.sizes[mode], list, mode}, list->count));
    }
    return STATUS_OK;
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
        Complex number;
        values_convert(CONVERSION_WRAPPING, list->type, &value, VALUE_C128, &number, 1);
        if (row >= npz->shape.sizes[0] || column >= npz->shape.sizes[1] || (number.real == 0 && number.imaginary == 0))
            continue;
        entry_list_set_coordinate(list, 0, list->count, row);
        entry_list_set_coordinate(list, 1, list->count, column);
        element_store(list->type, list->values, list->count++, value);
    }
    return STATUS_OK;
}

typedef struct Layout {
    const char *name;
    int data_dimensions;
    bool takes_any_order;
    Status (*read)(Npz *npz);
} Layout;

static const Layout layouts[] = {
    {"csr", 1, false, read_csr}, {"csc", 1, false, read_csc}, {"coo", 1, true, read_coo},
    {"bsr", 3, false, read_bsr}, {"dia", 2, false, read_dia},
};

/* ---- The whole ---- */

static Status find_layout(const Npz *npz, const Layout **layout) {
    const NpyArray *format = &npz->members[FORMAT];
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

/* Sets npz->shape, and gives the shape as the user sees it. */
static Status read_shape(Npz *npz, const Layout *layout, Shape *shape) {
    const NpyArray *array = &npz->members[SHAPE];
    TRY(require_integers(npz, SHAPE, 1));
    int most = layout->takes_any_order ? MAX_ORDER : 2;
    if (array->count < 1 || array->count > (uint64_t)most)
        return input_refuse(npz->input, "the member shape.npy has %" PRIu64 " sizes; %s takes 1 to %d", array->count,
                            layout->name, most);
    npz->is_vector = array->count == 1;
    *shape = (Shape){MAXIMUM((int)array->count, 2), {1, 1}};
    for (size_t mode = 0; mode < array->count; mode++) {
        shape->sizes[mode] = (uint64_t)npy_integer(array, mode);
        if (shape->sizes[mode] > MAX_EXTENT)
            return input_refuse(npz->input, "the member shape.npy has the size %" PRId64 "; the range is 0 to 2^60",
                                npy_integer(array, mode));
    }
    npz->shape = npz->is_vector ? (Shape){2, {1, shape->sizes[0]}} : *shape;
    return options_check_shape(npz->input, shape);
}

/* Gives `count` values the type that the request asks for. */
static Status retype(const Npz *npz, ValueType wanted, Offset count, ValueType *type, void **values) {
    Task *task = npz->input->task;
    bool drops_values = npz->input->file->options.drops_values;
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
                     : input_refuse(npz->input, "value %" PRIu64 " of the member data.npy does not fit type=%s",
                                    first + done, value_type_name(wanted));
    }
    memory_free(source);
    *values = target;
    *type = wanted;
    return status;
}

static Status read_arrays(Npz *npz) {
    const Layout *layout = layouts;
    Shape shape;
    NpyArray *data = &npz->members[DATA];
    TRY(load_members(npz));
    TRY(find_layout(npz, &layout));
    TRY(read_shape(npz, layout, &shape));
    TRY(require_member(npz, DATA, layout->data_dimensions));
    if (!npy_domain(data, &npz->domain)) return npy_refuse_dtype(npz->input, data);
    Domain wanted = npz->domain;
    TRY(options_choose_domain(npz->input, &wanted));
    TRY(npy_take_values(npz->input->task, data, npz->domain.type, &npz->values));
    TRY(layout->read(npz));

    npz->listing->assembly = options_for_assembly(npz->input, &wanted, domain_is_boolean(&npz->domain), 0);
    Matrix *rows = &npz->listing->rows;
    EntryList *list = &npz->listing->list;
    if (rows->row_start) return retype(npz, wanted.type, data->count, &rows->type, &rows->values);
    if (npz->is_vector) {
        void *zeros = list->coordinates[0];
        list->coordinates[0] = list->coordinates[1];
        list->coordinates[1] = zeros;
        list->shape = shape;
    }
    return retype(npz, wanted.type, list->count, &list->type, &list->values);
}

Status npz_read(Input **top, Listing *listing) {
    const ReadOptions *options = &(*top)->file->options;
    if (options->has_index_base && options->index_base != 0)
        return input_refuse(*top, "the indices of an .npz are 0-based, so index_base=1 cannot apply");
    TRY(input_push_archive(top, ARCHIVE_ZIP));
    Npz npz = {*top, .listing = listing};
    Status status = read_arrays(&npz);
    for (int member = 0; member < MEMBER_COUNT; member++) memory_free(npz.members[member].data);
    memory_free(npz.values);
    return status;
}
