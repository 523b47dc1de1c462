#include "core/formats/table/table_header.h"

#include <strings.h>

#include "core/numbers/decimal.h"

/* Decisions rest on this many rows. Titles are looked for among the first few. */
enum { SAMPLE_ROWS = 64, MOST_TITLE_ROWS = 12 };

typedef struct SampleRow {
    const char *start, *end;
    size_t width;          /* up to the last cell that is not empty */
    size_t words, numbers; /* its other cells are empty */
    uint64_t number_cells; /* a bit for each of the first 64 */
    bool starts_with_word;
    bool has_stray_separator; /* a cell ends in a comma or a semicolon */
    bool precedes_gap;        /* an empty row follows */
    CellFault fault;
} SampleRow;

typedef struct TableSample {
    Lines *lines;
    Text text;
    Buffer unquoted;
    char separator;
    SampleRow rows[SAMPLE_ROWS];
    size_t count;
    size_t width, agreeing; /* the commonest width above 1, and how many rows have it */
} TableSample;

FieldFault parse_with_decimal_comma(Text cell, const ValueDomain *domain, Element *value) {
    char respelled[128];
    if (memchr(cell.data, '.', cell.length)) return FIELD_NOT_A_NUMBER;
    const char *comma = memchr(cell.data, ',', cell.length);
    if (!comma || cell.length > sizeof respelled) return field_parse_value(cell, domain, value);
    memcpy(respelled, cell.data, cell.length);
    respelled[comma - cell.data] = '.';
    return field_parse_value((Text){respelled, cell.length}, domain, value);
}

Status table_refuse_cell(const Lines *lines, CellFault fault, const char *row) {
    Task *task = lines->input->task;
    if (fault == CELL_NO_MEMORY) return task_fail_memory(task);
    Place place = lines_place(lines, row);
    return task_fail(task, STATUS_INVALID, place,
                     fault == CELL_UNCLOSED ? "a quote is not closed, or the row is longer than 256 KiB, in %s"
                                            : "text follows a closing quote in %s; within quotes, write a quote twice",
                     quote(place.source_line).text);
}

/* ---- Sampling rows ---- */

static bool is_among(Text cell, const char *words) {
    Text rest = text_from(words);
    for (Text word; (word = field_next(&rest)).length;)
        if (cell.length == word.length && strncasecmp(cell.data, word.data, word.length) == 0) return true;
    return false;
}

bool marks_missing_number(Text cell) {
    return is_among(cell, "NA N/A NaN null none - ? inf -inf infinity #N/A #DIV/0! #VALUE! #REF! #NUM! #NAME?");
}

/* What stands for a missing number counts as one, so that its row is refused and not skipped as a header. */
static bool looks_like_number(Text cell) {
    Element value;
    FieldFault fault = field_parse_value(cell, &domains[VALUE_F64], &value);
    if (fault == FIELD_COMMA) fault = parse_with_decimal_comma(cell, &domains[VALUE_F64], &value);
    return fault == FIELD_OK || fault == FIELD_OUT_OF_RANGE || marks_missing_number(cell);
}

static CellScanner scanner_at(TableSample *sample, const char *start) {
    sample->unquoted.length = 0;
    size_t rest = (size_t)(sample->text.data + sample->text.length - start);
    return (CellScanner){start, start + MINIMUM(rest, LONGEST_ROW), sample->separator, &sample->unquoted};
}

static SampleRow scan_row(TableSample *sample, const char *start) {
    CellScanner scanner = scanner_at(sample, start);
    SampleRow row = {start};
    bool has_more = true;
    for (size_t column = 0; has_more; column++) {
        Text cell;
        has_more = scan_cell(&scanner, &cell);
        if (cell.length == 0) continue;
        bool is_number = looks_like_number(cell);
        if (row.width == 0) row.starts_with_word = !is_number;
        row.width = column + 1;
        ++*(is_number ? &row.numbers : &row.words);
        if (is_number && column < 64) row.number_cells |= (uint64_t)1 << column;
        row.has_stray_separator |= has_more && (cell.data[cell.length - 1] == ',' || cell.data[cell.length - 1] == ';');
    }
    row.fault = scanner.fault;
    row.end = scanner.at;
    if (row.fault || (row.end == scanner.end && row.end < sample->text.data + sample->text.length)) {
        row.fault = row.fault ? row.fault : CELL_UNCLOSED;
        row.end = sample->text.data + next_line_offset(sample->text, (size_t)(start - sample->text.data));
    }
    return row;
}

/* `0 1 2,5` and `0<tab>1 2.5` are separated by blanks, although a comma or a tab would also part them. */
static bool is_parted_by_blanks(const TableSample *sample, const SampleRow *row) {
    Text line = text_between(row->start, row->end), field = line;
    size_t count = 0, numbers = 0, commas = 0;
    for (Text next; (next = field_next(&line)).length; field = next, count++) {
        numbers += looks_like_number(next);
        commas += memchr(next.data, ',', next.length) != NULL;
    }
    if (sample->separator == '\t') return numbers == count && count != row->width;
    return sample->separator == ',' && count >= 3 && commas == 1 && row->width == 2 && looks_like_number(field) &&
           memchr(field.data, ',', field.length);
}

static size_t count_agreeing(const TableSample *sample, size_t width) {
    size_t count = 0;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++)
        count += row->width == width && !row->fault;
    return count;
}

static Status take_sample(TableSample *sample, char separator) {
    sample->separator = separator;
    sample->count = sample->width = sample->agreeing = 0;
    for (Text rest = sample->text; rest.length && sample->count < SAMPLE_ROWS;) {
        Text line = text_trim((Text){rest.data, next_line_offset(rest, 0)});
        if (line.length && is_comment_mark(line.data[0])) {
            rest = text_drop(rest, next_line_offset(rest, 0));
            continue;
        }
        SampleRow row = scan_row(sample, rest.data);
        if (row.fault == CELL_NO_MEMORY) return task_fail_memory(sample->lines->input->task);
        if (row.width || row.fault)
            sample->rows[sample->count++] = row;
        else if (sample->count)
            sample->rows[sample->count - 1].precedes_gap = true;
        rest = text_drop(rest, (size_t)(row.end - rest.data));
    }
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++) {
        size_t agreeing = row->width > 1 ? count_agreeing(sample, row->width) : 0;
        if (agreeing == 0 || agreeing < sample->agreeing) continue;
        sample->agreeing = agreeing;
        sample->width = row->width;
    }
    return task_check(sample->lines->input->task);
}

/* The one on whose width most rows agree. Blanks also occur within labels, so among words they need twice as many. */
static Status choose_separator(TableSample *sample, char *best) {
    size_t best_score = 0;
    *best = ',';
    for (const char *candidate = "\t;, "; *candidate; candidate++) {
        TRY(take_sample(sample, *candidate));
        size_t score = 0;
        for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++)
            score += row->width == sample->width && !row->fault && !is_parted_by_blanks(sample, row) &&
                     !(is_blank(*candidate) && row->has_stray_separator);
        /* On a tie, one that also parts the last row wins: a title may have a comma. */
        const SampleRow *last = &sample->rows[score ? sample->count - 1 : 0];
        if (score) score = score * (*candidate == SEPARATOR_BLANKS && last->words ? 2 : 4) + (last->width > 1);
        if (score <= best_score) continue;
        best_score = score;
        *best = *candidate;
    }
    return STATUS_OK;
}

/* Excel's `sep=;`. Leaves the window at the first line that is not blank or a comment. */
static Status read_preamble(Lines *lines, char *separator) {
    for (;;) {
        Text line;
        TRY(lines_peek(lines, 0, &line, 1));
        Text rest = text_drop(line, text_starts_with(line, "\""));
        bool declares = rest.length >= 4 && strncasecmp(rest.data, "sep=", 4) == 0 && !*separator;
        if (declares) {
            /* The line was trimmed, which took a tab or a space off. */
            bool has_more = rest.data + 4 < lines->input->window.data + lines->input->window.length;
            declares = has_more && rest.data[4] && strchr(",;|:\t ", rest.data[4]);
            if (declares) *separator = rest.data[4];
        }
        if (!declares && !(line.length && is_comment_mark(line.data[0]))) return STATUS_OK;
        lines_skip_past(lines, line);
    }
}

/* ---- Titles and the header ---- */

static bool is_all_words(const SampleRow *row) { return row->numbers == 0 && !row->fault; }

/* Whether the rows from `first` on all start with two numbers. */
static bool has_numbered_ids(const TableSample *sample, size_t first) {
    for (size_t index = first; index < sample->count; index++)
        if ((sample->rows[index].number_cells & 3) != 3) return false;
    return first < sample->count;
}

/* A row that could be an edge, even one that is short, is no title: it must be read or refused. */
static bool is_title(const TableSample *sample, size_t index) {
    const SampleRow *row = &sample->rows[index];
    if (row->fault || !row->starts_with_word || index + 1 == sample->count) return false;
    if (row->words + row->numbers == 1) return true;
    bool is_blanks = sample->separator == SEPARATOR_BLANKS, has_header_below = false, has_numbers_below = false;
    for (size_t below = index + 1; below < MINIMUM(sample->count, MOST_TITLE_ROWS + 2); below++) {
        const SampleRow *other = &sample->rows[below];
        has_numbers_below |= has_numbered_ids(sample, below);
        has_header_below |= is_all_words(other) && other->width == sample->width;
    }
    if (row->width == sample->width) return has_header_below && has_numbers_below && (is_blanks || row->width > 2);
    if (has_header_below) return true;
    /* Words between separators are a header that does not fit its rows. */
    if (!is_blanks) return has_numbers_below && !is_all_words(row);
    return has_numbers_below || (is_all_words(row) && (row->width > 2 || row->precedes_gap));
}

static Status decide_header(const TableSample *sample, size_t first, bool has_names, bool *has_header) {
    const Input *input = sample->lines->input;
    const SampleRow *row = &sample->rows[first];
    Choice given = input->file->options.header;
    *has_header = given == CHOICE_TRUE || (given == CHOICE_UNSET && has_names);
    /* A header that does not split as its rows do has been skipped as a title already. */
    if (first > 0 && ((row->number_cells & 3) == 3 || (sample->separator == SEPARATOR_BLANKS && row->numbers)))
        *has_header = false;
    if (given != CHOICE_UNSET || has_names) return STATUS_OK;
    uint64_t always = UINT64_MAX, sometimes = 0;
    for (const SampleRow *below = row + 1; below < sample->rows + sample->count; below++) {
        if (is_all_words(below) && sometimes && below->width > 2) continue; /* it will be refused */
        always &= below->number_cells;
        sometimes |= below->number_cells;
    }
    if (is_all_words(row)) {
        /* A word in the third column could be no value. */
        *has_header = (always & sometimes) || (row->width == 3 && (sometimes & 4 || first + 1 == sample->count));
        if (*has_header) return STATUS_OK;
    } else {
        /* `Roads in 2025` over numbers is a title as likely as an edge. */
        bool has_two_words = (row->number_cells & 3) == 0 || sample->separator == SEPARATOR_BLANKS;
        if (!row->starts_with_word || !has_two_words || !has_numbered_ids(sample, first + 1) ||
            input->file->options.labels == CHOICE_TRUE)
            return STATUS_OK;
    }
    Place place = lines_place(sample->lines, row->start);
    return task_fail(input->task, STATUS_INVALID, place,
                     "the first row, %s, could be a header or an edge; set %sheader=true or %sheader=false",
                     quote(place.source_line).text, input_prefix(input), input_prefix(input));
}

/* ---- Columns ---- */

static Text cell_of(TableSample *sample, const SampleRow *row, size_t column) {
    CellScanner scanner = scanner_at(sample, row->start);
    Text cell;
    while (scan_cell(&scanner, &cell) && column) column--;
    return text_trim(cell);
}

static Status refuse_columns(const TableSample *sample, const SampleRow *row, const char *cause) {
    const Input *input = sample->lines->input;
    Place place = lines_place(sample->lines, row->start);
    return task_fail(input->task, STATUS_INVALID, place,
                     "%s %s; set %scolumns=FROM,TO or %scolumns=FROM,TO,VALUE, by name or by number from 1",
                     quote(place.source_line).text, cause, input_prefix(input), input_prefix(input));
}

static size_t find_name(TableSample *sample, const SampleRow *header, Text name, size_t *found) {
    CellScanner scanner = scanner_at(sample, header->start);
    size_t count = 0;
    for (size_t column = 0; column < header->width; column++) {
        Text cell;
        scan_cell(&scanner, &cell);
        cell = text_trim(cell);
        if (cell.length != name.length || strncasecmp(cell.data, name.data, name.length) != 0) continue;
        *found = column;
        count++;
    }
    return count;
}

static Status take_given_columns(TableSample *sample, const SampleRow *row, bool has_header, TableLayout *layout) {
    const Input *input = sample->lines->input;
    Text rest = input->file->options.columns;
    layout->least_width = 0;
    if (!has_header) layout->most_width = SIZE_MAX;
    for (int role = 0; role < COLUMN_ROLE_COUNT && rest.length; role++) {
        Text name = text_trim(text_split(&rest, ','));
        size_t *column = &layout->columns[role];
        uint64_t number;
        size_t matches = 1;
        if (decimal_parse(name, MAXIMUM(row->width, sample->width), &number) && number > 0)
            *column = number - 1;
        else
            matches = has_header ? find_name(sample, row, name, column) : 0;
        Place place = lines_place(sample->lines, row->start);
        if (matches != 1)
            return task_fail(input->task, STATUS_INVALID, place,
                             "%scolumns asks for %s, but %s has %s column of that name or number, counting from 1",
                             input_prefix(input), quote(name).text, quote(place.source_line).text,
                             matches ? "more than one" : "no");
        layout->least_width = MAXIMUM(layout->least_width, *column + 1);
    }
    /* Blanks leave no trace of an empty cell, so the cells after it would move. */
    if (sample->separator == SEPARATOR_BLANKS) layout->least_width = MAXIMUM(layout->least_width, sample->width);
    return STATUS_OK;
}

/* A header that says `target,source` must not be read the other way round. */
static Status heed_names(TableSample *sample, const SampleRow *header, TableLayout *layout) {
    static const char *const usual_names[COLUMN_ROLE_COUNT] = {
        "from source src origin row", "to target dst dest destination column col", "value weight"};
    if (header->width == 2 && text_is(cell_of(sample, header, 0), VECTOR_INDEX_NAME) &&
        text_is(cell_of(sample, header, 1), VALUE_NAME)) {
        layout->columns[COLUMN_TO] = NO_COLUMN;
        layout->columns[COLUMN_VALUE] = 1;
        return STATUS_OK;
    }
    if (header->words + header->numbers < header->width)
        return refuse_columns(sample, header, "has a column with no name, which may only number the rows");
    size_t named[COLUMN_ROLE_COUNT] = {NO_COLUMN, NO_COLUMN, NO_COLUMN};
    for (size_t column = 0; column < header->width; column++)
        for (int role = 0; role < COLUMN_ROLE_COUNT; role++)
            if (is_among(cell_of(sample, header, column), usual_names[role])) named[role] = column;
    bool names_ends = named[COLUMN_FROM] != NO_COLUMN && named[COLUMN_TO] != NO_COLUMN;
    if (names_ends && (named[COLUMN_VALUE] != NO_COLUMN || named[COLUMN_FROM] + named[COLUMN_TO] == 1)) {
        layout->columns[COLUMN_FROM] = named[COLUMN_FROM];
        layout->columns[COLUMN_TO] = named[COLUMN_TO];
        if (header->width == 3) layout->columns[COLUMN_VALUE] = 3 - named[COLUMN_FROM] - named[COLUMN_TO];
    } else if (names_ends || (header->width == 3 && named[COLUMN_VALUE] < 2)) {
        return refuse_columns(sample, header, "does not have its columns in the order from, to, value");
    }
    return STATUS_OK;
}

static bool lists_a_name(Text columns) {
    for (uint64_t number; columns.length;)
        if (!decimal_parse(text_trim(text_split(&columns, ',')), UINT64_MAX, &number)) return true;
    return false;
}

static void remark_on_title(const TableSample *sample, const SampleRow *row) {
    Place place = lines_place(sample->lines, row->start);
    diagnostics_add(&sample->lines->input->task->diagnostics, SEVERITY_REMARK, place, "%s was skipped as a title",
                    quote(place.source_line).text);
}

static Status describe_table(TableSample *sample, char separator, TableLayout *layout) {
    const ReadOptions *options = &sample->lines->input->file->options;
    if (!separator) TRY(choose_separator(sample, &separator));
    TRY(take_sample(sample, separator));
    *layout = (TableLayout){separator, {0, 1, NO_COLUMN}, 2, 2};
    if (sample->count == 0) return STATUS_OK;
    size_t first = 0;
    while (first < MOST_TITLE_ROWS && sample->width && is_title(sample, first))
        remark_on_title(sample, &sample->rows[first++]);
    const SampleRow *row = &sample->rows[first];
    if (row->fault) return table_refuse_cell(sample->lines, row->fault, row->start);
    bool has_header = false;
    if (sample->width == 0) {
        Place place = lines_place(sample->lines, row->start);
        return task_fail(sample->lines->input->task, STATUS_INVALID, place,
                         "%s is one column, but an edge is two or three, between commas, semicolons, tabs or spaces",
                         quote(place.source_line).text);
    }
    bool is_usual = row->width > 1 && count_agreeing(sample, row->width) == sample->agreeing;
    size_t width = is_usual ? row->width : sample->width;
    if (width > 3 && !options->columns.length) {
        while (row->width != width) row++;
        return refuse_columns(sample, row, "has more than three columns");
    }
    TRY(decide_header(sample, first, lists_a_name(options->columns), &has_header));
    if (has_header && (separator != SEPARATOR_BLANKS || row->width < width)) width = MAXIMUM(row->width, 2);
    layout->least_width = layout->most_width = width;
    if (options->columns.length) {
        TRY(take_given_columns(sample, row, has_header, layout));
    } else {
        if (width > 3) return refuse_columns(sample, row, "has more than three columns");
        if (width == 3) layout->columns[COLUMN_VALUE] = 2;
        if (has_header && row->width == width) TRY(heed_names(sample, row, layout));
    }
    if (has_header) layout->first_name = quote(cell_of(sample, row, layout->columns[COLUMN_FROM]));
    lines_skip_past(sample->lines, (Text){has_header ? row->end : row->start, 0});
    return STATUS_OK;
}

Status table_read_header(Lines *lines, TableLayout *layout) {
    char separator = 0;
    TRY(read_preamble(lines, &separator));
    TableSample sample = {lines, .unquoted.budget = &lines->input->task->budget};
    TRY(lines_view(lines, 2 * LONGEST_ROW, &sample.text));
    Status status = describe_table(&sample, separator, layout);
    buffer_free(&sample.unquoted);
    return status;
}
