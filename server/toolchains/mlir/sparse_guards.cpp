/* Upstream takes a sparse tensor for a value, even in a module that writes through a view of it or releases it. This
 * program defines in libMLIR's place the functions by which passes merge and move ops; see interception.cpp. */
#include <atomic>

#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/FoldUtils.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

/* What the module did to its sparse tensors as the pipeline began. Later, other threads may be changing it. */
static std::atomic<bool> any_is_written, any_is_released;
static std::atomic<int> running_pipelines;

static bool is_sparse(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getEncoding() && tensor.getEncoding().getDialect().getNamespace() == "sparse_tensor";
}

static bool takes_sparse(Operation *op) { return llvm::any_of(op->getOperandTypes(), is_sparse); }
static bool gives_memref(Operation *op) { return llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>); }

static void survey(Operation *op) {
    if (!takes_sparse(op)) return;
    if (is_named(op, "bufferization.dealloc_tensor")) any_is_released = true;
    if (op->getName().getDialectNamespace() != "sparse_tensor" || !gives_memref(op)) return;
    for (Operation *user : op->getUsers())
        if (user->hasTrait<OpTrait::IsTerminator>() || gives_memref(user) || may_write(user)) any_is_written = true;
}

SparseSurvey::SparseSurvey(Operation *module) {
    if (running_pipelines++ == 0 && module->getContext()->getLoadedDialect("sparse_tensor")) module->walk(survey);
}

SparseSurvey::~SparseSurvey() {
    if (--running_pipelines == 0) any_is_written = any_is_released = false;
}

bool may_be_written(Value tensor) { return any_is_written && is_sparse(tensor.getType()); }

/* A write changes no extent, and moves no array. */
bool reads_written_tensor(Operation *op) {
    return any_is_written && takes_sparse(op) && !gives_memref(op) && !is_named(op, "tensor.dim") &&
           !is_named(op, "sparse_tensor.lvl");
}

bool is_pinned(Operation *root) {
    auto visit = [](Operation *op) {
        return llvm::any_of(op->getResultTypes(), is_sparse) || reads_written_tensor(op) ? WalkResult::interrupt()
                                                                                         : WalkResult::advance();
    };
    return (any_is_written || any_is_released) && root->walk(visit).wasInterrupted();
}

bool mlir::isMemoryEffectFree(Operation *op) {
    static const auto upstream = reinterpret_cast<decltype(&isMemoryEffectFree)>(
        upstream_function("_ZN4mlir18isMemoryEffectFreeEPNS_9OperationE"));
    return upstream(op) && !is_pinned(op);
}

/* True says that the constant is still there. */
bool OperationFolder::insertKnownConstant(Operation *op, Attribute value) {
    static const auto upstream = reinterpret_cast<bool (*)(OperationFolder *, Operation *, Attribute)>(
        upstream_function("_ZN4mlir15OperationFolder19insertKnownConstantEPNS_9OperationENS_9AttributeE"));
    return is_pinned(op) || upstream(this, op, value);
}
