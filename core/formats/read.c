#include "core/formats/read.h"

#include "core/formats/numpy/dense.h"
#include "core/formats/numpy/npz.h"
#include "core/formats/recognize.h"
#include "core/formats/table/table.h"
#include "core/formats/text/json_read.h"
#include "core/formats/text/symmetry.h"
#include "core/sparse/duplicates.h"

static bool is_text(Format format) { return format == FORMAT_MTX || format == FORMAT_TNS; }

/* ---- Reading a text again, to find the line of an entry that assembly refused ---- */

typedef struct TextPass {
    Task *task;
    const TensorFile *file;
    Input *input; /* stays open, as a place points into it */
    TextReader text;
} TextPass;

static Status start_pass(TextPass *pass) {
    Format format;
    TRY(open_and_recognize(pass->task, pass->file, &pass->input, &format));
    return text_reader_open(pass->input, format, &pass->text);
}

static Place locate_entry(void *context, const uint64_t *coordinates, Offset occurrence) {
    TextPass *pass = context;
    bool found = start_pass(pass) == STATUS_OK;
    for (TensorElement element; found && text_reader_next(&pass->text, &element, &found) == STATUS_OK && found;)
        if (memcmp(element.coordinates, coordinates, pass->text.layout.shape.order * sizeof *coordinates) == 0 &&
            --occurrence == 0)
            return lines_place(&pass->text.lines, pass->text.last_line);
    return (Place){.file = pass->file->operand};
}

/* ---- A whole tensor ---- */

/* Reads to the end even after a refusal, since bad compression is then the likelier cause. */
static Status finish(Input *input, Status status) {
    if (!input || (status != STATUS_OK && status != STATUS_INVALID)) return status;
    Status finished = input_finish(input);
    return status == STATUS_OK ? finished : status;
}

static void note_inferred_sizes(const Input *input, const char *reason, Tensor *tensor) {
    tensor->inferred_modes = (1U << tensor->shape.order) - 1;
    diagnostics_add(&input->task->diagnostics, SEVERITY_REMARK, input_place(input),
                    "%s: order %d and shape %s were inferred from its entries; shape sets them", reason,
                    tensor->shape.order, shape_text(&tensor->shape).text);
}

static Status check_assumptions(const Input *input, const TextLayout *layout, Tensor *tensor) {
    Diagnostics *diagnostics = &input->task->diagnostics;
    if (!layout->has_sizes) note_inferred_sizes(input, "the file has no header", tensor);
    if (!layout->lacks_banner) return STATUS_OK;
    unsigned triangles = matrix_triangles(&tensor->matrix);
    if (tensor->shape.sizes[0] == tensor->shape.sizes[1] && triangles && triangles != TRIANGLES_BOTH)
        return input_refuse(
            input, "the file has no banner and lists one triangle of a square matrix, so its symmetry "
                   "is unknown; start it with '%%%%MatrixMarket matrix coordinate real general', or symmetric");
    diagnostics_add(diagnostics, SEVERITY_REMARK, input_place(input),
                    "the file has no banner, and was read as real general");
    return STATUS_OK;
}

static AssembleOptions assembly_for(const Input *input, const Listing *listing) {
    const ReadOptions *options = &input->file->options;
    return (AssembleOptions){.duplicates = options->duplicates,
                             .is_boolean = listing->values.is_boolean,
                             .may_widen = !options->has_type,
                             .place = input_place(input),
                             .prefix = input_prefix(input),
                             .index_base = listing->index_base};
}

static Status assemble_text(const Input *input, const TextLayout *layout, Listing *listing, Tensor *tensor) {
    TextPass pass = {input->task, input->file};
    AssembleOptions options = assembly_for(input, listing);
    options.locate = locate_entry;
    options.context = &pass;
    Status status = assemble_tensor(input->task, &listing->list, &options, tensor);
    if (status == STATUS_OK && layout->symmetry != SYMMETRY_GENERAL)
        status = mirror_matrix(input->task, layout, &options, &tensor->matrix);
    input_close(&pass.input);
    return status == STATUS_OK ? check_assumptions(input, layout, tensor) : status;
}

static Status assemble_listing(const Input *input, Listing *listing, Tensor *tensor) {
    AssembleOptions options = assembly_for(input, listing);
    if (listing->has_sorted_rows) {
        *tensor = tensor_from_matrix(listing->rows);
        listing->rows = (Matrix){0};
        return STATUS_OK;
    }
    if (listing->rows.row_start) return assemble_rows(input->task, &listing->rows, &options, tensor);
    const EntryList listed = listing->list;
    int targets[MAX_ORDER];
    TRY(options_choose_targets(input, listed.shape.order, targets));
    listing->list.shape = permute_shape(&listed.shape, targets);
    Labels labels[MAX_ORDER] = {0};
    for (int mode = 0; mode < listed.shape.order; mode++) {
        listing->list.coordinates[targets[mode]] = listed.coordinates[mode];
        if (mode < 2) labels[targets[mode]] = listing->labels[mode];
    }
    options.labels = labels;
    TRY(assemble_tensor(input->task, &listing->list, &options, tensor));
    memcpy(tensor->labels, labels, sizeof labels);
    memset(listing->labels, 0, sizeof listing->labels);
    if (listing->has_inferred_sizes) note_inferred_sizes(input, "the table has no sizes", tensor);
    if (!input->file->options.symmetric) return STATUS_OK;
    return mirror_matrix(input->task, &(TextLayout){.symmetry = SYMMETRY_SYMMETRIC}, &options, &tensor->matrix);
}

/* Last, since duplicates and mirrors are judged with their zeros. */
static Status drop_zeros(const Input *input, Tensor *tensor) {
    TRY(tensor_make_sparse(input->task, tensor, ZEROS_ARE_ABSENT));
    TRY(tensor_own(input->task, tensor));
    TRY(merge_duplicates(input->task, tensor, &(AssembleOptions){.drops_zeros = true}));
    if (!input->file->options.drops_values) return STATUS_OK;
    void **values = tensor_has_matrix(tensor) ? &tensor->matrix.values : &tensor->list.values;
    memory_free(*values);
    *(tensor_has_matrix(tensor) ? &tensor->matrix.type : &tensor->list.type) = VALUE_I64;
    *values = memory_allocate(&input->task->budget, tensor_entries(tensor), sizeof(int64_t));
    if (!*values) return task_fail_memory(input->task);
    values_fill(VALUE_I64, *values, tensor_entries(tensor), (Element){.i64 = 1});
    return STATUS_OK;
}

static void listing_free(Listing *listing) {
    entry_list_free(&listing->list);
    matrix_free(&listing->rows);
    for (size_t mode = 0; mode < COUNT_OF(listing->labels); mode++) labels_free(&listing->labels[mode]);
}

/* Each new start widens the ids or changes the decimal mark, so there are at most three. */
static Status parse_table(Input **input, Listing *listing) {
    Task *task = (*input)->task;
    const TensorFile *file = (*input)->file;
    size_t said = task->diagnostics.count;
    TableAssumptions assumptions = {0};
    for (Format format;;) {
        Status status = table_read(*input, &assumptions, listing);
        if (status != STATUS_ABANDONED) return status;
        listing_free(listing);
        diagnostics_truncate(&task->diagnostics, said);
        input_close(input);
        TRY(open_and_recognize(task, file, input, &format));
    }
}

static Status parse(Input **input, Format format, TextReader *text, Listing *listing, DenseArray *dense) {
    if (format == FORMAT_NPY) return npy_read(*input, &listing->values, dense);
    if (format == FORMAT_CSV) return parse_table(input, listing);
    if (format == FORMAT_NPZ) return npz_read(*input, listing);
    if (format == FORMAT_JSON) return json_read(*input, listing);
    TRY(text_reader_open(*input, format, text));
    *listing = (Listing){
        .values = text->layout.values, .index_base = text->layout.index_base, .is_vector = text->layout.is_vector};
    return text_reader_read_all(text, &listing->list);
}

Status tensor_read(Task *task, const TensorFile *file, Tensor *result, ReadReport *report) {
    Input *input;
    Format format = FORMAT_UNKNOWN;
    TextReader text;
    Listing listing = {0};
    Tensor tensor = {0};
    Status status = open_and_recognize(task, file, &input, &format);
    if (status == STATUS_OK) status = parse(&input, format, &text, &listing, &tensor.dense);
    status = finish(input, status);

    double start = clock_seconds();
    if (format == FORMAT_NPY)
        tensor.shape = tensor.dense.shape;
    else if (status == STATUS_OK)
        status = is_text(format) ? assemble_text(input, &text.layout, &listing, &tensor)
                                 : assemble_listing(input, &listing, &tensor);
    if (status == STATUS_OK && listing.values.drops_zeros) status = drop_zeros(input, &tensor);
    if (report)
        *report = (ReadReport){format, clock_seconds() - start, listing.is_vector && !file->options.permute_count};
    input_close(&input);
    listing_free(&listing);
    if (status == STATUS_OK)
        *result = tensor;
    else
        tensor_free(&tensor);
    return status;
}

/* ---- Element by element ---- */

struct TensorReader {
    TextPass stream;
    bool has_mirror;
    TensorElement mirror;

    bool is_whole;
    Tensor whole;
    TensorCursor cursor;
};

/* What a mirror, a zero or a missing header means depends on entries yet to come. */
static Status needs_whole(const TensorReader *reader, bool *is_needed) {
    const TextLayout *layout = &reader->stream.text.layout;
    *is_needed = layout->lacks_banner || layout->may_be_pairs || layout->values.drops_zeros;
    if (*is_needed || layout->symmetry == SYMMETRY_GENERAL || layout->is_array) return STATUS_OK;
    TextPass ahead = {reader->stream.task, reader->stream.file};
    Status status = start_pass(&ahead);
    unsigned triangles = 0;
    for (bool found = true; status == STATUS_OK && found && triangles != TRIANGLES_BOTH;) {
        TensorElement element;
        status = text_reader_next(&ahead.text, &element, &found);
        if (status == STATUS_OK && found) triangles |= triangle_of(element.coordinates[0], element.coordinates[1]);
    }
    input_close(&ahead.input);
    *is_needed = triangles == TRIANGLES_BOTH;
    return status;
}

static Status read_header(TensorReader *reader, TensorHeader *header) {
    TextPass *stream = &reader->stream;
    Format format;
    TRY(open_and_recognize(stream->task, stream->file, &stream->input, &format));
    reader->is_whole = !is_text(format);
    if (is_text(format)) {
        TRY(text_reader_open(stream->input, format, &stream->text));
        TRY(needs_whole(reader, &reader->is_whole));
        const TextLayout *layout = &stream->text.layout;
        Shape shape = layout->has_sizes ? permute_shape(&layout->shape, layout->targets) : (Shape){layout->shape.order};
        *header = (TensorHeader){format,       shape, layout->values.domain.type, layout->has_sizes, layout->has_count,
                                 layout->count};
    }
    if (!reader->is_whole) return STATUS_OK;
    input_close(&stream->input);
    TRY(tensor_read(stream->task, stream->file, &reader->whole, NULL));
    const Tensor *whole = &reader->whole;
    reader->cursor = tensor_cursor(whole, 0);
    if (!is_text(format))
        *header = (TensorHeader){format, whole->shape, tensor_type(whole), true, true, tensor_entries(whole)};
    header->type = tensor_type(whole);
    return STATUS_OK;
}

Status tensor_reader_open(Task *task, const TensorFile *file, TensorReader **reader, TensorHeader *header) {
    TensorReader *opened = memory_allocate_zeroed(&task->budget, 1, sizeof *opened);
    if (!opened) return task_fail_memory(task);
    opened->stream = (TextPass){task, file};
    Status status = read_header(opened, header);
    if (status == STATUS_OK)
        *reader = opened;
    else
        tensor_reader_close(opened);
    return status;
}

Status tensor_reader_next(TensorReader *reader, TensorElement *element, bool *found) {
    if (reader->is_whole) {
        *found = reader->cursor.entry < tensor_entries(&reader->whole);
        if (!*found) return STATUS_OK;
        element->value = element_load(tensor_type(&reader->whole), tensor_values(&reader->whole), reader->cursor.entry);
        tensor_cursor_next(&reader->cursor, element->coordinates);
        return STATUS_OK;
    }
    if (reader->has_mirror) {
        *element = reader->mirror;
        *found = true;
        reader->has_mirror = false;
        return STATUS_OK;
    }
    const TextLayout *layout = &reader->stream.text.layout;
    Status status = text_reader_next(&reader->stream.text, element, found);
    if (status != STATUS_OK || !*found) return finish(reader->stream.input, status);
    const uint64_t *coordinates = element->coordinates;
    reader->has_mirror = layout->symmetry != SYMMETRY_GENERAL && coordinates[0] != coordinates[1];
    if (reader->has_mirror)
        reader->mirror = (TensorElement){{coordinates[1], coordinates[0]}, mirror_value(layout, element->value)};
    return STATUS_OK;
}

void tensor_reader_close(TensorReader *reader) {
    if (!reader) return;
    input_close(&reader->stream.input);
    tensor_free(&reader->whole);
    memory_free(reader);
}
