/* From a file as it was uploaded to the bytes of the tensor in it. */
#pragma once

#include "core/formats/common/input.h"

typedef struct UnpackedFile {
    bool is_npz;         /* the layer is an archive of NumPy arrays, before its first member */
    Format named_format; /* by the suffix of the file, or of the member that was chosen */
} UnpackedFile;

/* How much of the start of the bytes is then in the window, if there is that much. */
enum { HEAD_LENGTH = 4096 };

/* Opens compression and archives, which it knows by their content. The caller closes *top, even on failure. */
Status unpack(Task *task, const TensorFile *file, Input **top, UnpackedFile *found);
