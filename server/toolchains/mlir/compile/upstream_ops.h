/* What upstream's passes leave undone on the way down: ops that they do not take apart, and checks that they lack. */
#pragma once

#include <mlir/IR/BuiltinOps.h>

/* Before bufferization: linalg.softmax, pack and unpack, and math.clampf, become simpler ops. */
void decompose_operations(mlir::ModuleOp module);
/* After it: upstream cannot lower a memref.expand_shape that makes several unknown extents of one. */
void replace_expansions(mlir::ModuleOp module);

/* Each adds a cf.assert with a status. The first is for tensors and memrefs, and the second for memrefs alone. */
void check_shapes(mlir::ModuleOp module);
void check_vector_accesses(mlir::ModuleOp module);
/* Comes before convert-vector-to-scf, so that check_vector_accesses can tell the loads and stores which that makes. */
void mark_checked_accesses(mlir::ModuleOp module);
