/* How much of its past output an xz or zstd decoder keeps, which libarchive neither limits nor tells.
 *
 * Any block or frame of a file may ask for more, so all the compressed bytes are searched for what could be a header.
 * A false one only overstates the answer. */
#pragma once

#include "core/support/text.h"

/* The longest header. */
#define HISTORY_LOOKAHEAD KIBIBYTE
/* zstd refuses a frame that asks for more. */
#define LARGEST_ZSTD_HISTORY (128 * MEBIBYTE)

/* The most that a header asks for, of those that start in the first `count` bytes. */
uint64_t zstd_history(Text bytes, size_t count);
/* The bytes start at a multiple of four in their file, as xz's headers do. */
uint64_t xz_history(Text bytes, size_t count);
