#pragma once

#include "core/formats/common/input.h"

typedef enum Compression { COMPRESSION_GZIP, COMPRESSION_BZIP2, COMPRESSION_XZ, COMPRESSION_ZSTD } Compression;

/* Adds a layer that decompresses every stream in the one below, each of which must be whole. */
Status input_push_compression(Input **top, Compression compression);
