/* tar and zip, through libarchive. Nothing is extracted to disk, so a member's name is only ever a label. */
#pragma once

#include "core/formats/common/input.h"

typedef enum ArchiveKind { ARCHIVE_TAR, ARCHIVE_ZIP } ArchiveKind;

/* The layer is empty until archive_next_member. Nothing of the layer below may have been consumed. */
Status input_push_archive(Input **top, ArchiveKind kind);

/* Moves to the next regular file, whose bytes the layer then gives. The name lasts until the next call, and its `data`
 * is NULL past the last. */
Status archive_next_member(Input *archive, Text *name);
