/* From a module as MLIR translates it to one that C can call, and on to machine code. */
#pragma once

#include <memory>

#include "server/toolchains/mlir/compile/interface.h"

namespace llvm {
class Module;
class TargetMachine;
class raw_ostream;
} // namespace llvm

/* For the architecture that this program runs on. An empty `cpu` is its baseline. Null if LLVM has no such CPU. */
std::shared_ptr<llvm::TargetMachine> create_target(const std::string &cpu);

struct NativeJob {
    const std::vector<PublicFunction> &functions;
    bool sweeps;     /* the program does not free its own temporaries */
    bool emits_text; /* LLVM IR, in place of an object */
};

/* Gives why it could not, or nothing. */
std::string write_native(llvm::Module &module, llvm::TargetMachine &target, const NativeJob &job,
                         llvm::raw_ostream &output);
