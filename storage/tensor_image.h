/* A stored tensor's file; docs/reference/storage.md specifies it. A failure adds no diagnostic unless it is the
 * budget's. */
#pragma once

#include "storage/tensors.h"

/* A tensor is written in the oldest version that can hold it, so its id never changes. */
enum { FIRST_IMAGE_VERSION = 1, IMAGE_VERSION = 2, DIGEST_SIZE = 32 };

/* The part of the header that the id covers. */
typedef struct ImageDescription {
    char type[8];
    uint32_t order, inferred_modes;
    uint64_t entries;
    uint64_t kept_counts[2]; /* of the rows and the columns; NOT_COMPRESSED for a plain axis */
    uint64_t sizes[16];

    /* Version 1 ends here, and these are then zero. */
    uint32_t is_dense, labelled_modes;
    uint64_t label_bytes[16];
} ImageDescription;

typedef struct ImageHeader {
    char magic[8];
    uint32_t version, version_complement; /* these first 16 bytes are the same in every version */
    uint32_t checksum;                    /* of the rest of the header, and the notes */
    uint32_t notes_length;
    unsigned char digest[DIGEST_SIZE];
    ImageDescription description;
} ImageHeader;

typedef struct Image {
    ImageHeader header;
    TensorInfo info;
} Image;

/* The tensor must be as assemble_tensor would give it, since the id depends on how its axes are compressed. */
Status image_describe(Task *task, const Tensor *tensor, const Diagnostics *notes, Image *image);
Status image_write(Task *task, Disk *disk, int descriptor, const Image *image, const Tensor *tensor);

/* STATUS_DAMAGED unless the header is whole, bears this id and fits the file's size. */
Status image_read_header(Disk *disk, int descriptor, uint64_t size, Text id, Image *image);
/* After image_read_header has failed: whether a newer version wrote the file. */
bool image_is_newer(const Image *image);
/* Verifies the arrays against the id and, if `result` is not NULL, keeps them. */
Status image_read_tensor(Task *task, Disk *disk, int descriptor, const Image *image, Tensor *result);
