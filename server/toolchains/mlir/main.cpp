/* sinter-mlir: upstream's mlir-opt, resident, and able to guard the rewrites that change a result. */
#include <malloc.h>

#include "server/toolchains/mlir/compile/compile.h"
#include "server/toolchains/sinter-resident.h"

static int run_job(llvm::raw_ostream &output, std::unique_ptr<llvm::MemoryBuffer> input,
                   mlir::DialectRegistry &registry) {
    if (compile_is_asked()) return compile_module(output, std::move(input), registry);
    return sinter::optimize(output, std::move(input), registry);
}

/* `main` is mlir-opt's own, from libMLIRMlirOptMain.a, so that exactly its dialects and passes are registered. The
 * linker's --wrap sends its call of mlir::MlirOptMain here. */
mlir::LogicalResult serve(int count, char **arguments, llvm::StringRef name,
                          mlir::DialectRegistry &registry) asm("__wrap_" MLIR_OPT_MAIN_SYMBOL);

mlir::LogicalResult serve(int count, char **arguments, llvm::StringRef name, mlir::DialectRegistry &registry) {
    /* Each request frees a few MiB that the next would have to fault in again. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    return sinter::MlirOptMain(count, arguments, name, registry, run_job);
}
