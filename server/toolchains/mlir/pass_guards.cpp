/* The guards of passes, and of what all folds or loops share. Each decision is made in one function of libMLIR, which
 * this program defines in its place; see interception.cpp. */
#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/LoopLikeInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassInstrumentation.h>
#include <mlir/Transforms/InliningUtils.h>
#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>
#include <mlir/Transforms/RegionUtils.h>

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

static bool may_leave(Operation *root, LoopLikeOpInterface loop) {
    auto visit = [](Operation *op) { return is_safe(op) ? WalkResult::advance() : WalkResult::interrupt(); };
    return !is_pinned(root) &&
           (!root->walk(visit).wasInterrupted() || is_certain_to_run(root, loop, root->getParentRegion()));
}

size_t mlir::moveLoopInvariantCode(LoopLikeOpInterface loop) {
    static const auto upstream = reinterpret_cast<size_t (*)(LoopLikeOpInterface)>(
        upstream_function("_ZN4mlir21moveLoopInvariantCodeENS_19LoopLikeOpInterfaceE"));
    if (!guards_are_on()) return upstream(loop);
    return moveLoopInvariantCode(
        loop.getLoopRegions(), [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
        [&](Operation *op, Region *) { return isPure(op) && may_leave(op, loop); },
        [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

/* affine-loop-invariant-code-motion also takes loads and stores out of a loop that may not run. It decides in a static
 * function, so its moves are refused one by one. */
static thread_local bool is_hoisting_from_affine_loops;

void guard_affine_hoisting(PassManager &passes) {
    struct Watcher : PassInstrumentation {
        void runBeforePass(Pass *pass, Operation *) override {
            is_hoisting_from_affine_loops = pass->getArgument() == "affine-loop-invariant-code-motion";
        }
        void runAfterPass(Pass *, Operation *) override { is_hoisting_from_affine_loops = false; }
        void runAfterPassFailed(Pass *pass, Operation *op) override { runAfterPass(pass, op); }
    };
    passes.addInstrumentation(std::make_unique<Watcher>());
}

static bool may_leave_affine_loop(Operation *op, LoopLikeOpInterface loop) {
    llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    return llvm::all_of(used, [&](Value value) { return loop.isDefinedOutsideOfLoop(value); }) &&
           (isPure(op) || is_certain_to_enter(loop, op->getParentRegion())) && may_leave(op, loop);
}

void Operation::moveBefore(Operation *next) {
    auto loop = is_hoisting_from_affine_loops ? dyn_cast<LoopLikeOpInterface>(next) : nullptr;
    if (!loop || may_leave_affine_loop(this, loop)) moveBefore(next->getBlock(), next->getIterator());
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

/* ---- Any fold ---- */

using FoldResults = SmallVectorImpl<OpFoldResult>;

/* A constant of unknown extents, as for x ^ x, has no elements to hold and cannot be read back. */
static LogicalResult fold_if_sound(Operation *op, FoldResults &results, function_ref<LogicalResult()> fold) {
    size_t earlier = results.size();
    if (reads_written_tensor(op) || failed(fold())) return failure();
    auto lacks_extents = [](OpFoldResult result) {
        auto lanes = dyn_cast_if_present<DenseElementsAttr>(dyn_cast_if_present<Attribute>(result));
        return lanes && is_dynamic(lanes.getType());
    };
    if (!guards_are_on() || llvm::none_of(llvm::drop_begin(results, earlier), lacks_extents)) return success();
    results.truncate(earlier);
    return failure();
}

LogicalResult Operation::fold(ArrayRef<Attribute> constants, FoldResults &results) {
    static const auto upstream = reinterpret_cast<LogicalResult (*)(Operation *, ArrayRef<Attribute>, FoldResults &)>(
        upstream_function("_ZN4mlir9Operation4foldEN4llvm8ArrayRefINS_9AttributeEEERNS1_15SmallVectorImplINS_"
                          "12OpFoldResultEEE"));
    return fold_if_sound(this, results, [&] { return upstream(this, constants, results); });
}

/* libMLIR has the other one inlined in this. */
LogicalResult Operation::fold(FoldResults &results) {
    static const auto upstream = reinterpret_cast<LogicalResult (*)(Operation *, FoldResults &)>(
        upstream_function("_ZN4mlir9Operation4foldERN4llvm15SmallVectorImplINS_12OpFoldResultEEE"));
    return fold_if_sound(this, results, [&] { return upstream(this, results); });
}

/* ---- A loop that runs is not erased ---- */

using BoundsDifference = function_ref<std::optional<llvm::APSInt>(Value, Value, bool)>;

/* As an unsigned number, if it is known and the upper bound is the greater. */
static std::optional<APInt> distance_between(OpFoldResult lower, OpFoldResult upper, bool is_signed,
                                             BoundsDifference subtract) {
    auto from = getConstantAPIntValue(lower), to = getConstantAPIntValue(upper);
    if (from && to) {
        bool ascends = is_signed ? from->first.slt(to->first) : from->first.ult(to->first);
        return ascends ? std::optional(to->first - from->first) : std::nullopt;
    }
    if (from || to || lower == upper) return std::nullopt;
    std::optional<llvm::APSInt> offset = subtract(cast<Value>(lower), cast<Value>(upper), is_signed);
    if (!offset || offset->isZero() || (is_signed && offset->isSignBitSet())) return std::nullopt;
    return *offset;
}

/* Upstream takes a distance, or an unsigned step, whose top bit is set for a negative one, and counts no trip. */
std::optional<APInt> mlir::constantTripCount(OpFoldResult lower, OpFoldResult upper, OpFoldResult step, bool is_signed,
                                             BoundsDifference subtract) {
    static const auto upstream = reinterpret_cast<decltype(&constantTripCount)>(upstream_function(
        "_ZN4mlir17constantTripCountENS_12OpFoldResultES0_S0_bN4llvm12function_refIFSt8optionalINS1_6APSIntEENS_"
        "5ValueES6_bEEE"));
    std::optional<APInt> count = upstream(lower, upper, step, is_signed, subtract);
    if (!guards_are_on() || !count || !count->isZero()) return count;
    std::optional<APInt> distance = distance_between(lower, upper, is_signed, subtract);
    auto stride = getConstantAPIntValue(step);
    if (!distance || (stride && (stride->first.isZero() || (is_signed && stride->first.isNegative())))) return count;
    if (!stride || stride->first.getBitWidth() != distance->getBitWidth()) return std::nullopt;
    APInt trips = llvm::APIntOps::RoundingUDiv(*distance, stride->first, APInt::Rounding::UP);
    return trips.isNegative() ? std::nullopt : std::optional(trips); /* callers read it as signed */
}

/* ---- An unregistered op may pass arguments to the blocks that it branches to ---- */

/* Upstream erases those that are unused, so each such block has a user of them while it looks. */
LogicalResult mlir::simplifyRegions(RewriterBase &rewriter, MutableArrayRef<Region> regions, bool merges_blocks) {
    static const auto upstream = reinterpret_cast<decltype(&simplifyRegions)>(
        upstream_function("_ZN4mlir15simplifyRegionsERNS_12RewriterBaseEN4llvm15MutableArrayRefINS_6RegionEEEb"));
    if (!guards_are_on() || !rewriter.getContext()->allowsUnregisteredDialects())
        return upstream(rewriter, regions, merges_blocks);
    static constexpr StringLiteral user_name = "sinter.use_arguments";
    auto is_unregistered = [](BlockOperand &edge) { return !edge.getOwner()->isRegistered(); };
    for (Region &region : regions)
        region.walk([&](Block *block) {
            if (block->getNumArguments() > 0 && llvm::any_of(block->getUses(), is_unregistered))
                block->push_front(
                    Operation::create(OperationState(region.getLoc(), user_name, block->getArguments(), {})));
        });
    LogicalResult outcome = upstream(rewriter, regions, merges_blocks);
    for (Region &region : regions)
        region.walk([&](Operation *op) {
            if (is_named(op, user_name)) rewriter.eraseOp(op);
        });
    return outcome;
}

/* ---- An unregistered op may name symbols in its properties ---- */

std::optional<SymbolTable::UseRange> SymbolTable::getSymbolUses(Operation *from) {
    static const auto upstream = reinterpret_cast<std::optional<UseRange> (*)(Operation *)>(
        upstream_function("_ZN4mlir11SymbolTable13getSymbolUsesEPNS_9OperationE"));
    std::optional<UseRange> known = upstream(from);
    if (!known || !guards_are_on() || !from->getContext()->allowsUnregisteredDialects()) return known;
    std::vector<SymbolUse> uses(known->begin(), known->end());
    from->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (Attribute properties = op->isRegistered() ? Attribute() : op->getPropertiesAsAttribute())
            properties.walk<WalkOrder::PreOrder>([&](SymbolRefAttr symbol) {
                uses.emplace_back(op, symbol);
                return WalkResult::skip();
            });
        return op->hasTrait<OpTrait::SymbolTable>() ? WalkResult::skip() : WalkResult::advance();
    });
    return UseRange(std::move(uses));
}

/* ---- math-expand-ops takes each bound of math.clampf for the other ---- */

/* So they are swapped while it runs. */
void guard_clamp_expansion(PassManager &passes) {
    struct Swapper : PassInstrumentation {
        void runBeforePass(Pass *pass, Operation *root) override {
            if (pass->getArgument() != "math-expand-ops") return;
            root->walk([](Operation *op) {
                if (is_named(op, "math.clampf"))
                    op->setOperands({op->getOperand(0), op->getOperand(2), op->getOperand(1)});
            });
        }
        void runAfterPass(Pass *pass, Operation *root) override { runBeforePass(pass, root); }
    };
    passes.addInstrumentation(std::make_unique<Swapper>());
}
