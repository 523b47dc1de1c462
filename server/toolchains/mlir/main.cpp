/* sinter-mlir: upstream's mlir-opt, resident, and able to guard the rewrites that change a result. */
#include <malloc.h>

#include "server/toolchains/mlir/compile/compile.h"
#include "server/toolchains/mlir/plain_driver.h"
#include "server/toolchains/mlir/string_names.h"

namespace {

class SinterResponder : public sinter::Responder {
  public:
    explicit SinterResponder(bool has_start_flags) : has_start_flags(has_start_flags) {}

    int answer(sinter::Flags flags, std::unique_ptr<llvm::MemoryBuffer> input,
               mlir::DialectRegistry &registry) override {
        restart_string_names();
        std::optional<int> status = has_start_flags ? std::nullopt : plain.optimize(flags, *input, registry);
        if (status) return *status;
        if (compile_is_asked()) return compile_module(llvm::outs(), std::move(input), registry);
        return Responder::answer(flags, std::move(input), registry);
    }
    void after_answer(mlir::DialectRegistry &registry) override { plain.prepare_next(registry); }

  private:
    bool has_start_flags;
    PlainDriver plain;
};

} // namespace

/* `main` is mlir-opt's own, from libMLIRMlirOptMain.a, so that exactly its dialects and passes are registered. The
 * linker's --wrap sends its call of mlir::MlirOptMain here. */
mlir::LogicalResult serve(int count, char **arguments, llvm::StringRef name,
                          mlir::DialectRegistry &registry) asm("__wrap_" MLIR_OPT_MAIN_SYMBOL);

mlir::LogicalResult serve(int count, char **arguments, llvm::StringRef name, mlir::DialectRegistry &registry) {
    /* Each request frees a few MiB that the next would have to fault in again. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    return sinter::MlirOptMain(count, arguments, name, registry, SinterResponder(count > 1));
}
