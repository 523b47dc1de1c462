/* POST /compile's part of sinter-mlir: from MLIR to an object file, LLVM IR or a C header. */
#pragma once

#include <memory>

namespace llvm {
class MemoryBuffer;
class raw_ostream;
} // namespace llvm
namespace mlir {
class DialectRegistry;
}

/* Whether the request has --sinter-compile. */
bool compile_is_asked();
/* Gives the exit status: see core/driver/compile/flags.h. */
int compile_module(llvm::raw_ostream &output, std::unique_ptr<llvm::MemoryBuffer> input,
                   mlir::DialectRegistry &registry);
