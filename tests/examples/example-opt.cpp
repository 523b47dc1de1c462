/* A team's own mlir-opt, with a pass and a flag of its own, that stays resident under sinterd:
 *
 *     c++ -std=c++17 -I/usr/lib/llvm-22/include example-opt.cpp -L/usr/lib/llvm-22/lib -lMLIR -lLLVM \
 *         -Wl,-rpath,/usr/lib/llvm-22/lib -o example-opt
 *     sinterd --toolchain example-opt=$PWD/example-opt */
#include <mlir/IR/Builders.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Pass/Pass.h>
#include <sinter-resident.h>

static llvm::cl::opt<std::string> attribute_name("count-attribute", llvm::cl::desc("What to call the count"),
                                                 llvm::cl::init("example.count"));

namespace {
struct CountOperations : mlir::PassWrapper<CountOperations, mlir::OperationPass<>> {
    MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CountOperations)
    llvm::StringRef getArgument() const final { return "count-operations"; }
    llvm::StringRef getDescription() const final { return "Record how many ops there are"; }
    void runOnOperation() final {
        getOperation()->walk([&](mlir::Operation *) { count++; });
        getOperation()->setAttr(attribute_name, mlir::Builder(&getContext()).getI64IntegerAttr(count));
    }
    int64_t count = 0;
};
} // namespace

int main(int argc, char **argv) {
    mlir::DialectRegistry registry;
    mlir::registerAllDialects(registry);
    mlir::registerAllPasses();
    mlir::PassRegistration<CountOperations>();
    /* The one line that differs from any other tool, which has mlir::MlirOptMain. */
    return mlir::asMainReturnCode(sinter::MlirOptMain(argc, argv, "An example tool\n", registry));
}
