/* Only the pointer type, through which graphblas programs pass tensors and random generators. */
#pragma once

#include "core/ir/types.h"

extern const Dialect llvm_dialect;
/* `!llvm.ptr`, `!llvm.ptr<3>` with an address space, or as in 2022, `!llvm.ptr<i8>` with a pointee. */
extern const ExtensionDefinition llvm_pointer;

static inline bool type_is_llvm_pointer(const Type *type) { return type->extension == &llvm_pointer; }
