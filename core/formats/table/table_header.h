/* What the first rows of a table say about the rest: its separator, its title and header, and which columns count. */
#pragma once

#include "core/formats/table/cells.h"

typedef enum ColumnRole { COLUMN_FROM, COLUMN_TO, COLUMN_VALUE, COLUMN_ROLE_COUNT } ColumnRole;
#define NO_COLUMN SIZE_MAX

/* The header that a vector is written with. Nothing else makes two columns anything but a pattern. */
#define VECTOR_INDEX_NAME "index"
#define VALUE_NAME "value"

typedef struct TableLayout {
    char separator;
    size_t columns[COLUMN_ROLE_COUNT]; /* from 0; a vector has no COLUMN_TO, and a pattern no COLUMN_VALUE */
    size_t least_width, most_width;    /* of a row, up to its last cell that is not empty */
    Quoted first_name;                 /* of the header's COLUMN_FROM; empty without one */
} TableLayout;

/* Consumes all before the first row of data. */
Status table_read_header(Lines *lines, TableLayout *layout);

/* The error for a scanner's fault, in a row that starts at `row`. */
Status table_refuse_cell(const Lines *lines, CellFault fault, const char *row);

/* Such as NA, or a spreadsheet's #DIV/0!. */
bool marks_missing_number(Text cell);

/* field_parse_value, for a number whose decimal mark is a comma. One with a point is FIELD_NOT_A_NUMBER. */
FieldFault parse_with_decimal_comma(Text cell, const ValueDomain *domain, Element *value);
