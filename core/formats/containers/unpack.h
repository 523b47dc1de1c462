/* From a file as it was uploaded to the bytes of the tensor in it, and their format. */
#pragma once

#include "core/formats/common/input.h"

/* Peels off compression and archives, which it knows by their content. The caller closes *top, even on failure.
 * FORMAT_NPZ leaves the zip unopened, and text loses its byte-order mark. Never gives FORMAT_TNS_PLAIN. */
Status unpack(Task *task, const TensorFile *file, Input **top, Format *format);
