#pragma once

#include "core/formats/common/input.h"

/* Unpacks the file and finds its format, which is never FORMAT_TNS_PLAIN. Text loses its byte-order mark. The caller
 * closes *top, even on failure. */
Status open_and_recognize(Task *task, const TensorFile *file, Input **top, Format *format);
