#include "core/formats/recognize.h"

#include "core/formats/containers/unpack.h"
#include "core/formats/numpy/npy.h"
#include "core/formats/text/text_header.h"

static Text first_line(Text *text) {
    while (text->length && ends_field(text->data[0])) *text = text_drop(*text, 1);
    size_t length = 0;
    while (length < text->length && !is_line_end(text->data[length])) length++;
    Text line = {text->data, length};
    *text = text_drop(*text, length);
    return line;
}

/* Its third line starts with a type such as RUA or psa. */
static bool is_harwell_boeing(Text head) {
    first_line(&head);
    size_t card_counts = field_count(first_line(&head));
    Text line = first_line(&head), type = field_next(&line);
    return card_counts >= 4 && type.length == 3 && field_count(line) >= 3 && strchr("RCPIQrcpiq", type.data[0]) &&
           strchr("SUHZRsuhzr", type.data[1]) && strchr("AEae", type.data[2]);
}

/* What the file appears to be, if that is something that we do not read. */
static const char *recognize_foreign(Text head, bool may_be_table) {
    static const struct {
        const char *start, *description;
    } signatures[] = {
        {"\x89HDF", "an HDF5 file"},
        {"MATLAB ", "a MATLAB .mat file"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"},
        {"%PDF", "a PDF document"},
        {"7z\xBC\xAF", "a 7-Zip archive"},
    };
    static const char *const toolbox_words[] = {"sptensor", "ktensor", "ttensor", "tensor", "matrix"};
    Text rest = head, line = first_line(&rest);
    for (size_t index = 0; index < COUNT_OF(signatures); index++)
        if (text_starts_with(line, signatures[index].start)) return signatures[index].description;
    /* A table's labels may be addresses, as in <http://example.org/a>. */
    bool is_address = may_be_table && text_find(line, "://") && !memchr(line.data, '"', line.length);
    if (text_starts_with(line, "<") && !is_address) return "an HTML page, not the download itself";
    if (memchr(head.data, '\0', head.length)) return "UTF-16 or binary data, as it has NUL bytes; save it as UTF-8";
    for (size_t index = 0; index < COUNT_OF(toolbox_words); index++)
        if (field_is_word(text_trim(line), toolbox_words[index]))
            return "in the text format of Tensor Toolbox, which is not FROSTT";
    bool is_commented = text_starts_with(line, "%") || text_starts_with(line, "#");
    return !is_commented && is_harwell_boeing(head) ? "a Harwell-Boeing file; get its Matrix Market form" : NULL;
}

static Format format_by_content(Text head) {
    Text line = first_line(&head);
    if (text_starts_with(line, "{")) return FORMAT_JSON;
    if (text_starts_with(line, "%%")) return FORMAT_MTX;
    for (; text_starts_with(line, "%") || text_starts_with(line, "#"); line = first_line(&head)) {
        if (market_is_banner(line)) return FORMAT_MTX;
        if (frostt_is_marker(line)) return FORMAT_TNS;
    }
    return FORMAT_UNKNOWN;
}

/* No other text has these outside its comments. */
static bool has_separators(Text head) {
    Text line = first_line(&head);
    while (text_starts_with(line, "%") || text_starts_with(line, "#")) line = first_line(&head);
    return memchr(line.data, ',', line.length) || memchr(line.data, ';', line.length);
}

static Status recognize(Task *task, const TensorFile *file, Input **top, Format *format) {
    UnpackedFile found;
    TRY(unpack(task, file, top, &found));
    Input *input = *top;
    Format declared = file->options.format;
    if (found.is_npz || text_starts_with(input->window, NPY_MAGIC)) {
        *format = found.is_npz ? FORMAT_NPZ : FORMAT_NPY;
        if (declared == FORMAT_UNKNOWN || declared == *format) return STATUS_OK;
        return input_refuse(input, "the file is a NumPy %s, but %sformat is %s", formats[*format].suffix,
                            input_prefix(input), formats[declared].name);
    }
    if (text_starts_with(input->window, "\xEF\xBB\xBF")) input_consume(input, 3);
    if (input->window.length == 0 && !file->options.shape.order) return input_refuse(input, "the file is empty");
    Text head = {input->window.data, MINIMUM(input->window.length, HEAD_LENGTH - 3)};
    const char *foreign = recognize_foreign(head, declared == FORMAT_CSV || found.named_format == FORMAT_CSV);
    if (foreign) return input_refuse(input, "the file appears to be %s", foreign);

    *format = declared == FORMAT_TNS_PLAIN ? FORMAT_TNS : declared;
    if (*format == FORMAT_UNKNOWN) *format = format_by_content(head);
    if (*format == FORMAT_UNKNOWN) *format = found.named_format;
    if (*format == FORMAT_UNKNOWN && has_separators(head)) *format = FORMAT_CSV;
    if (*format == FORMAT_NPY) return input_refuse(input, "the file does not start as an .npy must");
    if (*format == FORMAT_NPZ) return input_refuse(input, "the file is not a zip of NumPy arrays, as an .npz must be");
    if (*format != FORMAT_UNKNOWN) return STATUS_OK;
    return input_refuse(input,
                        "the file starts with %s and no Matrix Market banner, so it could be .mtx, .tns or a table "
                        "(csv); set %sformat",
                        quote(first_line(&head)).text, input_prefix(input));
}

Status open_and_recognize(Task *task, const TensorFile *file, Input **top, Format *format) {
    TRY(recognize(task, file, top, format));
    const ReadOptions *options = &file->options;
    const char *option = options->header                  ? "header"
                         : options->columns.length        ? "columns"
                         : options->labels == CHOICE_TRUE ? "labels"
                         : options->symmetric             ? "symmetric"
                                                          : NULL;
    if (!option || *format == FORMAT_CSV) return STATUS_OK;
    return input_refuse(*top, "%s%s is for tables, but the file is %s", input_prefix(*top), option,
                        formats[*format].suffix);
}
