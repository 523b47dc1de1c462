/* The guards of loop-invariant-code-motion and inline. Each pass decides in one function of libMLIR, which this
 * program defines in its place; see interception.cpp. */
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/LoopLikeInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/InliningUtils.h>
#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

/* ---- An op that may fail stays in its loop ---- */

static bool divides_safely(Operation *op) {
    return every_lane(op->getOperand(1), [](const APInt &divisor) { return !divisor.isZero(); });
}

static bool divides_signed_safely(Operation *op) {
    return every_lane(op->getOperand(1),
                      [](const APInt &divisor) { return !divisor.isZero() && !divisor.isAllOnes(); });
}

static bool has_natural_exponent(Operation *op) {
    return every_lane(op->getOperand(1), [](const APInt &exponent) { return exponent.isNonNegative(); });
}

static bool casts_safely(Operation *op) {
    auto from = cast<ShapedType>(op->getOperand(0).getType()), to = cast<ShapedType>(op->getResult(0).getType());
    return !to.hasRank() ||
           (from.hasRank() && llvm::all_of(llvm::zip(from.getShape(), to.getShape()), [](auto extents) {
                auto [known, wanted] = extents;
                return ShapedType::isDynamic(wanted) || known == wanted;
            }));
}

/* The indices follow the last shaped operand. */
static bool accesses_safely(Operation *op) {
    unsigned tensor = op->getNumOperands() - 1;
    while (!isa<ShapedType>(op->getOperand(tensor).getType())) tensor--;
    ArrayRef<int64_t> shape = cast<ShapedType>(op->getOperand(tensor).getType()).getShape();
    return llvm::all_of(llvm::zip(op->getOperands().drop_front(tensor + 1), shape), [](auto pair) {
        std::optional<int64_t> index = getConstantIntValue(std::get<0>(pair));
        return index && *index >= 0 && *index < std::get<1>(pair);
    });
}

static bool is_dynamic(Type type) { return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape(); }

/* The verifier has then checked its extents and offsets. */
static bool is_wholly_static(Operation *op) {
    return llvm::none_of(op->getResultTypes(), is_dynamic) &&
           llvm::none_of(op->getOperandTypes(), [](Type type) { return type.isIndex() || is_dynamic(type); });
}

/* Branching on poison fails. */
static bool branches_on_constants(Operation *op) {
    return llvm::all_of(op->getOperands(),
                        [](Value operand) { return every_lane(operand, [](const APInt &) { return true; }); });
}

static bool has_one_shape(Operation *op) {
    return !op->hasTrait<OpTrait::Elementwise>() ||
           llvm::none_of(llvm::drop_begin(op->getOperandTypes(), op->getNumOperands() > 0), is_dynamic);
}

/* Of an op that upstream takes to be safe to run early, not counting those inside it. */
static bool is_safe(Operation *op) {
    using Test = bool (*)(Operation *);
    Test test =
        llvm::StringSwitch<Test>(op->getName().getStringRef())
            .Cases({"arith.remui", "arith.remsi", "spirv.UDiv", "spirv.UMod", "shape.div"}, divides_safely)
            .Cases({"arith.floordivsi", "spirv.SDiv", "spirv.SRem", "spirv.SMod"}, divides_signed_safely)
            .Case("math.ipowi", has_natural_exponent)
            .Cases({"spirv.VectorExtractDynamic", "spirv.VectorInsertDynamic"}, [](Operation *) { return false; })
            .Cases({"tensor.cast", "tensor.bitcast", "memref.cast", "sparse_tensor.convert"}, casts_safely)
            .Cases({"tensor.extract", "tensor.insert"}, accesses_safely)
            .Cases(
                {"tensor.empty", "tensor.splat", "tensor.extract_slice", "tensor.insert_slice", "tensor.expand_shape"},
                is_wholly_static)
            .Cases({"scf.if", "scf.for"}, branches_on_constants)
            .Default([](Operation *) { return true; });
    return test(op) && has_one_shape(op);
}

/* Bounds that are not negative compare alike as signed and as unsigned numbers. */
static bool is_certain_to_enter(LoopLikeOpInterface loop, Region *region) {
    if (is_named(loop, "scf.while")) return region->getRegionNumber() == 0;
    auto lower = loop.getLoopLowerBounds(), upper = loop.getLoopUpperBounds();
    return lower && upper && llvm::all_of(llvm::zip(*lower, *upper), [](auto bounds) {
               auto from = getConstantIntValue(std::get<0>(bounds)), to = getConstantIntValue(std::get<1>(bounds));
               return from && to && *from >= 0 && *from < *to;
           });
}

/* An earlier op that writes may be an assertion, and one with a region may never end. */
static bool is_certain_to_run(Operation *op, LoopLikeOpInterface loop, Region *region) {
    enum { MAX_OPERATIONS_PASSED = 1024 }; /* keeps the pass linear */
    int count = 0;
    for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode())
        if (++count > MAX_OPERATIONS_PASSED || earlier->getNumRegions() > 0 || may_write(earlier)) return false;
    return op->getBlock()->isEntryBlock() && is_certain_to_enter(loop, region);
}

size_t mlir::moveLoopInvariantCode(LoopLikeOpInterface loop) {
    static const auto upstream = reinterpret_cast<size_t (*)(LoopLikeOpInterface)>(
        upstream_function("_ZN4mlir21moveLoopInvariantCodeENS_19LoopLikeOpInterfaceE"));
    if (!guards_are_on()) return upstream(loop);
    auto may_fail = [](Operation *root) {
        return root->walk([](Operation *op) { return is_safe(op) ? WalkResult::advance() : WalkResult::interrupt(); })
            .wasInterrupted();
    };
    return moveLoopInvariantCode(
        loop.getLoopRegions(), [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
        [&](Operation *op, Region *region) {
            return isPure(op) && (!may_fail(op) || is_certain_to_run(op, loop, region));
        },
        [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

/* ---- A callee's stack is freed as it returns ---- */

static bool is_recursive(Operation *function) {
    SymbolTableCollection symbols;
    llvm::SetVector<Operation *> reached;
    auto add_callees = [&](Operation *caller) {
        caller->walk([&](CallOpInterface call) {
            if (Operation *callee = call.resolveCallableInTable(&symbols)) reached.insert(callee);
        });
    };
    add_callees(function);
    for (size_t index = 0; index < reached.size() && !reached.contains(function); index++) add_callees(reached[index]);
    return reached.contains(function);
}

static bool may_run_again(Operation *call) {
    Operation *op = call;
    for (; op->getBlock() && !isa<FunctionOpInterface>(op); op = op->getParentOp())
        if (isa<LoopLikeOpInterface>(op) || op->getBlock()->isReachable(op->getBlock())) return true;
    return is_recursive(op);
}

LogicalResult mlir::inlineCall(InlinerInterface &interface, function_ref<InlinerInterface::CloneCallbackSigTy> clone,
                               CallOpInterface call, CallableOpInterface callable, Region *body, bool should_clone) {
    static const auto upstream = reinterpret_cast<decltype(&inlineCall)>(upstream_function(
        "_ZN4mlir10inlineCallERNS_16InlinerInterfaceEN4llvm12function_refIFvRNS_9OpBuilderEPNS_6RegionEPNS_5BlockES9_"
        "RNS_9IRMappingEbEEENS_15CallOpInterfaceENS_19CallableOpInterfaceES7_b"));
    auto find_allocation = [](Operation *op) {
        return is_named(op, "memref.alloca") ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (guards_are_on() && body->walk(find_allocation).wasInterrupted() && may_run_again(call)) return failure();
    return upstream(interface, clone, call, callable, body, should_clone);
}
