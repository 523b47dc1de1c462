/* The entries of .mtx and .tns files, which one routine reads. */
#pragma once

#include "core/formats/text/text_header.h"

typedef struct TextReader {
    Lines lines;
    TextLayout layout;
    Offset count; /* entries so far */

    /* Element by element only. */
    Text view;             /* the unread rest of the lines in hand */
    const char *last_line; /* of the element just read */
    uint64_t array_position[2];
} TextReader;

Status text_reader_open(Input *input, Format format, TextReader *reader);
/* The next entry as listed, without its mirror. */
Status text_reader_next(TextReader *reader, TensorElement *element, bool *found);
/* All the entries as listed, on all cores, with any missing sizes inferred. The caller frees the list, even on
 * failure. */
Status text_reader_read_all(TextReader *reader, EntryList *list);

/* The value across the diagonal. Reading has refused any that has none. */
Element mirror_value(const TextLayout *layout, Element value);
