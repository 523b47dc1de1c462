/* FROSTT: a header is optional and need not be marked, so the widths of the first three lines tell. */
#include "core/formats/text/text_header.h"

bool frostt_is_marker(Text line) { return field_skip_words(&line, FROSTT_MARKER); }

static Status read_comments(Lines *lines, bool *is_marked, ValueDomain *domain) {
    for (;;) {
        Text line;
        TRY(lines_peek(lines, 0, &line, 1));
        if (!text_starts_with(line, "#")) return STATUS_OK;
        *is_marked |= frostt_is_marker(line);
        Text rest = line;
        if (field_skip_words(&rest, FROSTT_TYPE_COMMENT)) {
            ValueType type;
            rest = text_trim(rest);
            if (!value_type_from_name(rest, &type))
                return lines_refuse(lines, rest, "unknown type %s", quote(rest).text);
            *domain = domain_of_type(type);
        }
        lines_skip_past(lines, line);
    }
}

static Status check_order(Lines *lines, Text line, uint64_t order) {
    if (order >= 1 && order <= MAX_ORDER) return STATUS_OK;
    return lines_refuse(lines, line, "%s gives order %llu, but the order must be from 1 to %d%s", quote(line).text,
                        (unsigned long long)order, MAX_ORDER,
                        order ? "" : ": an entry is its indices and then a value, separated by blanks");
}

static Status read_extended(Lines *lines, const Text first[3], TextLayout *layout) {
    size_t width = field_count(first[0]);
    uint64_t numbers[2] = {0};
    if (width < 1 || width > 2)
        return lines_refuse(lines, first[0], "an extended FROSTT file starts with its order and entry count, not %s",
                            quote(first[0]).text);
    TRY(lines_read_sizes(lines, first[0], "header's number", numbers, (int)width));
    TRY(check_order(lines, first[0], numbers[0]));
    int order = layout->shape.order = (int)numbers[0];
    if (field_count(first[1]) != (size_t)order)
        return lines_refuse(lines, first[1], "expected %d sizes, but found %s", order, quote(first[1]).text);
    TRY(lines_read_sizes(lines, first[1], "size", layout->shape.sizes, order));
    layout->has_sizes = true;
    layout->has_count = width == 2;
    layout->count = numbers[1];
    lines_skip_past(lines, first[1]);
    return options_check_shape(lines->input, &layout->shape);
}

static Status describe_plain(Lines *lines, Text first, bool has_type_comment, TextLayout *layout) {
    const Shape *wanted = &lines->input->file->options.shape;
    layout->has_sizes = wanted->order > 0;
    layout->shape = *wanted;
    if (first.length == 0)
        return layout->has_sizes ? STATUS_OK
                                 : input_refuse(lines->input, "the file has no entries and no header; set %sshape",
                                                input_prefix(lines->input));
    size_t order = field_count(first) - 1;
    /* Two numbers a line are a vector's index and value, or the ends of an edge. */
    layout->may_be_pairs = order == 1 && !layout->has_sizes && !has_type_comment;
    if (order == 1 && wanted->order == 2) {
        layout->value_fields = 0;
        return STATUS_OK;
    }
    TRY(check_order(lines, first, order));
    if (layout->has_sizes && order != (size_t)wanted->order)
        return lines_refuse(lines, first, "%s is %zu indices and a value, so the order is %zu, but %sshape asks for %s",
                            quote(first).text, order, order, input_prefix(lines->input), shape_text(wanted).text);
    layout->shape.order = (int)order;
    for (size_t mode = 0; mode < order && !layout->has_sizes; mode++) layout->shape.sizes[mode] = MAX_EXTENT;
    return STATUS_OK;
}

static Status looks_extended(Lines *lines, const Text first[3], bool *is_extended) {
    size_t widths[] = {field_count(first[0]), field_count(first[1]), field_count(first[2])};
    Text rest = first[0];
    uint64_t order, count;
    *is_extended = widths[0] >= 1 && widths[0] <= 2 && !field_parse_size(field_next(&rest), &order) && order > 0 &&
                   order == widths[1];
    if (!*is_extended || widths[0] != 2 || order != 2) return STATUS_OK;
    /* Two lines of two numbers also begin a plain vector. */
    *is_extended = widths[2] > 2;
    if (widths[2] || field_parse_size(field_next(&rest), &count) || count) return STATUS_OK;
    rest = first[1];
    for (uint64_t mode = 0, size; mode < order; mode++)
        if (field_parse_size(field_next(&rest), &size)) return STATUS_OK;
    int wanted_order = lines->input->file->options.shape.order;
    *is_extended = wanted_order == 2;
    if (wanted_order) return STATUS_OK;
    return lines_refuse(lines, first[0],
                        "%s and %s could be an empty extended matrix or a plain vector; set %sshape, "
                        "or start the file with '" FROSTT_MARKER "'",
                        quote(first[0]).text, quote(first[1]).text, input_prefix(lines->input));
}

Status frostt_read_header(Lines *lines, TextLayout *layout) {
    const ReadOptions *options = &lines->input->file->options;
    *layout = (TextLayout){.comment = '#', .value_fields = 1};
    ValueDomain domain = ASSUMED_DOMAIN;
    bool is_extended = false;
    TRY(read_comments(lines, &is_extended, &domain));
    Text first[3];
    TRY(lines_peek(lines, '#', first, COUNT_OF(first)));
    if (!is_extended) TRY(looks_extended(lines, first, &is_extended));
    size_t entry_width = field_count(first[is_extended ? 2 : 0]);
    TRY(is_extended ? read_extended(lines, first, layout)
                    : describe_plain(lines, first[0], !domain.is_assumed, layout));

    layout->index_fields = layout->shape.order;
    bool may_be_complex = domain.type == VALUE_C128 || (options->has_type && options->type == VALUE_C128);
    if (may_be_complex && entry_width == (size_t)layout->index_fields + 2) layout->value_fields = 2;
    bool is_pattern = layout->value_fields == 0;
    TRY(options_choose_values(lines->input, is_pattern ? domains[VALUE_I64] : domain, false, &layout->values));
    layout->values.is_boolean |= is_pattern;
    layout->use = is_pattern || layout->values.is_ignored ? VALUES_IGNORED : VALUES_READ;
    return STATUS_OK;
}
