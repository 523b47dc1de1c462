/* Where a memref's elements lie. */
#pragma once

#include "core/ir/attributes.h"

/* The offset of a ranked memref and then the stride of each dimension, DYNAMIC where it is not known.
 * NULL if its layout is a map that strides cannot express. */
const int64_t *memref_offset_and_strides(Context *context, const Type *type);
/* How many symbols its layout takes. */
uint32_t memref_symbol_count(const Type *type);
