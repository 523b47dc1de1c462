/* tar and zip, through libarchive. Nothing is extracted to disk, so a member's name is only ever a label. */
#pragma once

#include "core/formats/common/input.h"

/* The members of an .npz may also come in a tar, known by the name of its first. There they have no checksums to
 * take, and are aligned, so they can be used where they lie. */
static inline bool is_tar_of_arrays(Text start) {
    return text_equal((Text){start.data, MINIMUM(start.length, sizeof "format.npy")}, TEXT("format.npy\0"));
}

typedef enum ArchiveKind { ARCHIVE_TAR, ARCHIVE_TAR_OF_ARRAYS, ARCHIVE_ZIP } ArchiveKind;

/* The layer is empty until archive_next_member. Nothing of the layer below may have been consumed. */
Status input_push_archive(Input **top, ArchiveKind kind);

/* Moves to the next regular file, whose bytes the layer then gives. The name lasts until the next call, and its `data`
 * is NULL past the last. */
Status archive_next_member(Input *archive, Text *name);
