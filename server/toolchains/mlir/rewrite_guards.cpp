/* The guards of patterns and folds. Each has the rule of the built-in optimizer, and a test holds the two together. */
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/CommonFolders.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/DestinationStyleOpInterface.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;
using arith::FastMathFlags;
using arith::IntegerOverflowFlags;
using llvm::APFloat;

bool every_lane(Value value, function_ref<bool(const APInt &)> test) {
    APInt splat;
    DenseIntElementsAttr lanes;
    if (matchPattern(value, m_ConstantInt(&splat))) return test(splat);
    return matchPattern(value, m_Constant(&lanes)) && llvm::all_of(lanes.getValues<APInt>(), test);
}

bool may_write(Operation *op) {
    auto effects = getEffectsRecursively(op);
    return !effects || llvm::any_of(*effects, [](const MemoryEffects::EffectInstance &effect) {
        return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect());
    });
}

static Operation *source_of(Operation *op, unsigned operand) { return op->getOperand(operand).getDefiningOp(); }

/* ---- Integers ---- */

static IntegerOverflowFlags overflow_flags(Operation *op) {
    return cast<arith::ArithIntegerOverflowFlagsInterface>(op).getOverflowAttr().getValue();
}

static void keep_only(Operation *op, IntegerOverflowFlags kept) {
    op->setAttr("overflowFlags", arith::IntegerOverflowFlagsAttr::get(op->getContext(), overflow_flags(op) & kept));
}

/* An offset of an offset, as in 5 - (x - 3). A flag holds only if the merged constant does not wrap. */
template <bool outer_constant_is_first, bool inner_constant_is_first>
static LogicalResult merge_offsets(const UpstreamPattern &upstream) {
    Operation *outer = upstream.op, *inner = source_of(outer, outer_constant_is_first);
    APInt first, second;
    if (!isa_and_present<arith::AddIOp, arith::SubIOp>(inner) ||
        !matchPattern(inner->getOperand(!inner_constant_is_first), m_ConstantInt(&first)) ||
        !matchPattern(outer->getOperand(!outer_constant_is_first), m_ConstantInt(&second)))
        return failure();
    bool inner_subtracts = isa<arith::SubIOp>(inner) && !inner_constant_is_first;
    bool outer_subtracts = isa<arith::SubIOp>(outer) && !outer_constant_is_first;
    auto merged = [&](const APInt &left, const APInt &right) {
        if (inner_subtracts && outer_subtracts) return left + right;
        APInt term = inner_subtracts != outer_constant_is_first ? -left : left;
        return outer_subtracts ? term - right : term + right;
    };
    unsigned width = first.getBitWidth();
    IntegerOverflowFlags kept = IntegerOverflowFlags::none;
    if (merged(first.sext(width + 2), second.sext(width + 2)).isSignedIntN(width)) kept |= IntegerOverflowFlags::nsw;
    /* In these forms, constants that wrap as unsigned numbers broke nuw for every x already. */
    if (isa<arith::AddIOp>(inner) || outer_subtracts ||
        merged(first.zext(width + 2), second.zext(width + 2)).isIntN(width))
        kept |= IntegerOverflowFlags::nuw;
    bool gives_difference = inner_constant_is_first != outer_constant_is_first || (inner_subtracts && outer_subtracts);
    return upstream.apply_and_repair(gives_difference ? "arith.subi" : "arith.addi",
                                     [&](Operation *made) { keep_only(made, kept); });
}

/* In i8, (-1 * 64) * 2 fits, and -1 * -128 does not. */
static LogicalResult merge_factors(const UpstreamPattern &upstream) {
    auto inner = dyn_cast_if_present<arith::MulIOp>(source_of(upstream.op, 0));
    APInt first, second;
    if (!inner || !matchPattern(inner.getRhs(), m_ConstantInt(&first)) ||
        !matchPattern(upstream.op->getOperand(1), m_ConstantInt(&second)))
        return failure();
    return upstream.apply_and_repair("arith.muli", [&](Operation *made) {
        if ((first * second).isMinSignedValue() && first.isNegative() == second.isNegative())
            keep_only(made, IntegerOverflowFlags::nuw);
    });
}

/* A negative number is positive after the new shift. */
static LogicalResult truncate_high_half(const UpstreamPattern &upstream) {
    return upstream.apply_and_repair("arith.trunci",
                                     [](Operation *made) { keep_only(made, IntegerOverflowFlags::nuw); });
}

/* The outer flags say nothing of the bits that the inner truncation dropped. */
static LogicalResult fold_truncations(const UpstreamFold &upstream) {
    auto inner = dyn_cast_if_present<arith::TruncIOp>(source_of(upstream.op, 0));
    LogicalResult outcome = upstream.apply_if(true);
    if (inner && upstream.op->getOperand(0) != inner.getResult()) keep_only(upstream.op, overflow_flags(inner));
    return outcome;
}

static unsigned lane_width(Value value) {
    Type lane = getElementTypeOrSelf(value);
    return lane.isIndex() ? IndexType::kInternalStorageBitWidth : lane.getIntOrFloatBitWidth();
}

static LogicalResult cancel_index_casts(const UpstreamPattern &upstream) {
    Value between = upstream.op->getOperand(0), result = upstream.op->getResult(0);
    return upstream.apply_if(lane_width(between) >= lane_width(result));
}

/* The op rounds down. Upstream's fold does so only for a quotient that is negative already. */
static LogicalResult fold_shape_division(const UpstreamFold &upstream) {
    auto left = dyn_cast_if_present<IntegerAttr>(upstream.constants[0]);
    auto right = dyn_cast_if_present<IntegerAttr>(upstream.constants[1]);
    if (!left || !right || left.getValue().isZero() || left.getValue().isNegative() == right.getValue().isNegative() ||
        left.getValue().abs().uge(right.getValue().abs()))
        return upstream.apply_if(true);
    upstream.results.push_back(IntegerAttr::get(IndexType::get(upstream.op->getContext()), -1));
    return success();
}

/* ---- Floats ---- */

static const llvm::fltSemantics &semantics_of(Value value) {
    return cast<FloatType>(getElementTypeOrSelf(value)).getFloatSemantics();
}

static bool has_both_zeros(const llvm::fltSemantics &kind) {
    return APFloat::semanticsHasZero(kind) && APFloat::getZero(kind, true).isNegative();
}

/* Two roundings are not one, so the first must be exact. */
static LogicalResult truncate_conversion(const UpstreamPattern &upstream) {
    Operation *inner = source_of(upstream.op, 0);
    if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(inner)) return failure();
    const llvm::fltSemantics &kind = semantics_of(inner->getResult(0));
    int width = static_cast<int>(lane_width(inner->getOperand(0)));
    return upstream.apply_if(width - isa<arith::SIToFPOp>(inner) <=
                                 static_cast<int>(APFloat::semanticsPrecision(kind)) &&
                             width - 1 <= APFloat::semanticsMaxExponent(kind) && APFloat::semanticsHasZero(kind));
}

static LogicalResult fold_float_round_trip(const UpstreamFold &upstream) {
    auto inner = dyn_cast_if_present<arith::ExtFOp>(source_of(upstream.op, 0));
    return upstream.apply_if(!inner || has_both_zeros(semantics_of(inner)));
}

/* A type with no infinity turns a large integer into NaN or its largest number. */
static LogicalResult compare_converted(const UpstreamPattern &upstream) {
    Operation *inner = source_of(upstream.op, 0);
    if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(inner)) return failure();
    const llvm::fltSemantics &kind = semantics_of(inner->getResult(0));
    int value_bits = static_cast<int>(lane_width(inner->getOperand(0))) - isa<arith::SIToFPOp>(inner);
    return upstream.apply_if(APFloat::semanticsHasZero(kind) &&
                             (APFloat::semanticsHasInf(kind) || APFloat::semanticsMaxExponent(kind) >= value_bits));
}

/* `changed`, with each lane made from itself and the lane of `other`; as it was unless both are float constants. */
static Attribute map_lanes(Attribute changed, Attribute other,
                           function_ref<APFloat(const APFloat &, const APFloat &)> make) {
    Attribute mapped = constFoldBinaryOp<FloatAttr, APFloat, void>({changed, other}, make);
    return mapped ? mapped : changed;
}

/* Upstream passes over a quiet NaN, as it should over any. */
static LogicalResult fold_number_extremum(const UpstreamFold &upstream) {
    auto quieten = [](Attribute constant) {
        return map_lanes(constant, constant, [](const APFloat &lane, const APFloat &) {
            return lane.isSignaling() ? lane.makeQuiet() : lane;
        });
    };
    return upstream.apply_to({quieten(upstream.constants[0]), quieten(upstream.constants[1])});
}

/* The angle of (0, 0) is that of (0, 1), and that of (0, -0) is that of (0, -1). */
static LogicalResult fold_angle(const UpstreamFold &upstream) {
    Attribute across = map_lanes(upstream.constants[1], upstream.constants[0], [](const APFloat &x, const APFloat &y) {
        return x.isZero() && y.isZero() ? APFloat::getOne(x.getSemantics(), x.isNegative()) : x;
    });
    return upstream.apply_to({upstream.constants[0], across});
}

/* ---- Complex numbers ---- */

static bool has_fastmath(Operation *op, FastMathFlags flags) {
    auto relaxed = dyn_cast_if_present<arith::ArithFastMathInterface>(op);
    return relaxed && relaxed.getFastMathFlagsAttr() &&
           arith::bitEnumContainsAll(relaxed.getFastMathFlagsAttr().getValue(), flags);
}

/* Takes back a fold to an existing value unless the test allows it. */
static LogicalResult fold_to_value_if(const UpstreamFold &upstream, function_ref<bool(Value)> is_sound) {
    if (failed(upstream.apply_if(true))) return failure();
    Value value = upstream.results.empty() ? Value() : dyn_cast<Value>(upstream.results.back());
    if (!value || is_sound(value)) return success();
    upstream.results.pop_back();
    return failure();
}

/* Whether `op` and the op that it undoes, which took `value`, both have the flags. */
static bool may_undo(Operation *op, Value value, FastMathFlags flags) {
    return has_fastmath(op, flags) && llvm::all_of(op->getOperands(), [&](Value operand) {
               Operation *inner = operand.getDefiningOp();
               return !inner || inner->getNumOperands() == 0 || inner->getOperand(0) != value ||
                      has_fastmath(inner, flags);
           });
}

/* -0 + 0 is 0, and (z - w) + w rounds. */
static LogicalResult fold_complex_sum(const UpstreamFold &upstream) {
    Operation *op = upstream.op;
    return fold_to_value_if(upstream, [&](Value value) {
        auto zero = dyn_cast_if_present<ArrayAttr>(upstream.constants[1]);
        if (!zero || value != op->getOperand(0))
            return may_undo(op, value, FastMathFlags::reassoc | FastMathFlags::nsz);
        return has_fastmath(op, FastMathFlags::nsz) || llvm::all_of(zero.getAsRange<FloatAttr>(), [&](FloatAttr part) {
                   return part.getValue().isNegative() == is_named(op, "complex.add");
               });
    });
}

/* A product with (1, 0) has an inf * 0 in it. */
static LogicalResult fold_complex_product(const UpstreamFold &upstream) {
    FastMathFlags needed = FastMathFlags::nnan | FastMathFlags::ninf | FastMathFlags::nsz;
    return fold_to_value_if(upstream, [&](Value) { return has_fastmath(upstream.op, needed); });
}

static LogicalResult fold_complex_exponential(const UpstreamFold &upstream) {
    return fold_to_value_if(upstream, [&](Value value) { return may_undo(upstream.op, value, FastMathFlags::fast); });
}

/* The imaginary part of log(exp(z)) is never beyond pi. */
static LogicalResult fold_complex_logarithm(const UpstreamFold &upstream) {
    return fold_to_value_if(upstream, [](Value) { return false; });
}

/* ---- spirv ---- */

/* The sum is the first member, and the carry the second. */
static LogicalResult add_with_carry(const UpstreamPattern &upstream) {
    SmallVector<Value> sum_and_carry = upstream.op->getOperands();
    return upstream.apply_and_repair("spirv.CompositeConstruct",
                                     [&](Operation *made) { made->setOperands(sum_and_carry); });
}

static LogicalResult merge_remainders(const UpstreamPattern &upstream) {
    auto is_usable = [](const APInt &divisor) { return !divisor.isZero(); };
    Operation *inner = source_of(upstream.op, 0);
    return upstream.apply_if(is_named(inner, "spirv.UMod") && every_lane(inner->getOperand(1), is_usable) &&
                             every_lane(upstream.op->getOperand(1), is_usable));
}

/* Upstream looks past an insertion that overlaps the member, and takes a row of dense elements for one element. */
static LogicalResult fold_member(const UpstreamFold &upstream) {
    auto path_of = [](Operation *op) { return op->getAttrOfType<ArrayAttr>("indices").getValue(); };
    ArrayRef<Attribute> path = path_of(upstream.op);
    for (Operation *insertion = source_of(upstream.op, 0), *first = insertion;
         is_named(insertion, "spirv.CompositeInsert") && path_of(insertion) != path;) {
        size_t shared = std::min(path.size(), path_of(insertion).size());
        if (path.take_front(shared) == path_of(insertion).take_front(shared)) return failure();
        insertion = source_of(insertion, 1);
        if (insertion == first) return failure(); /* a cycle, in a graph region */
    }
    Attribute member = upstream.constants[0];
    for (; isa_and_present<ArrayAttr>(member) && !path.empty(); path = path.drop_front()) {
        auto index = static_cast<size_t>(cast<IntegerAttr>(path.front()).getInt());
        if (index >= cast<ArrayAttr>(member).size()) return failure();
        member = cast<ArrayAttr>(member)[index];
    }
    auto lanes = dyn_cast_if_present<ElementsAttr>(member);
    return upstream.apply_if(!lanes || path.empty() ||
                             (path.size() == 1 && lanes.getElementType() == upstream.op->getResult(0).getType()));
}

/* ---- tensor and scf ---- */

enum { MAX_OPERATIONS_FOLLOWED = 64 }; /* keeps the pass linear */

/* A load in the body must not move past a store. */
static LogicalResult extract_from_generated(const UpstreamPattern &upstream) {
    Operation *generate = source_of(upstream.op, 0);
    if (!is_named(generate, "tensor.generate") || may_be_written(generate->getResult(0))) return failure();
    if (isMemoryEffectFree(generate)) return upstream.apply_if(true);
    Operation *op = generate->getNextNode();
    for (int count = 0; op && op != upstream.op && count < MAX_OPERATIONS_FOLLOWED && !may_write(op); count++)
        op = op->getNextNode();
    return upstream.apply_if(op == upstream.op);
}

static LogicalResult extract_from_source(const UpstreamPattern &upstream) {
    return upstream.apply_if(!may_be_written(upstream.op->getOperand(0)));
}

/* Upstream would take the bytes of poison or of a vector for a number. */
static LogicalResult fold_listed_elements(const UpstreamFold &upstream) {
    return upstream.apply_if(llvm::all_of(upstream.constants, [](Attribute constant) {
        return isa_and_present<IntegerAttr, FloatAttr, ArrayAttr, StringAttr>(constant);
    }));
}

/* Where a result of the scf.if is passed on twice, upstream gives the second the value of the other branch. */
static LogicalResult move_if_down(const UpstreamPattern &upstream) {
    llvm::SmallDenseSet<Value> passed;
    return upstream.apply_if(llvm::all_of(upstream.op->getRegion(0).front().back().getOperands(), [&](Value value) {
        return !is_named(value.getDefiningOp(), "scf.if") || passed.insert(value).second;
    }));
}

static bool is_negation_of(Value value, Value original) {
    auto negation = value.getDefiningOp<arith::XOrIOp>();
    return negation && negation.getLhs() == original && matchPattern(negation.getRhs(), m_One());
}

/* The inner condition was tested only if the outer held, and may be poison otherwise. arith.andi would pass that on. */
static LogicalResult combine_nested_ifs(const UpstreamPattern &upstream) {
    return upstream.apply_and_repair("scf.if", [&](Operation *made) {
        auto both = cast<arith::AndIOp>(source_of(made, 0));
        Value outer = both.getLhs(), inner = both.getRhs();
        APInt constant;
        if (matchPattern(inner, m_ConstantInt(&constant)) || inner == outer || is_negation_of(inner, outer) ||
            is_negation_of(outer, inner))
            return;
        PatternRewriter &rewriter = upstream.rewriter;
        rewriter.setInsertionPoint(both);
        Value never = arith::ConstantOp::create(rewriter, both.getLoc(), rewriter.getBoolAttr(false));
        rewriter.replaceOpWithNewOp<arith::SelectOp>(both, outer, inner, never);
    });
}

/* An operand that has the same extents as `value` when it runs, if its op promises one. */
static Value operand_of_same_shape(Value value) {
    Operation *op = value.getDefiningOp();
    if (auto destined = dyn_cast_if_present<DestinationStyleOpInterface>(op))
        return destined.getTiedOpOperand(cast<OpResult>(value))->get();
    bool keeps_extents = op && (is_named(op, "tensor.cast") || op->hasTrait<OpTrait::Elementwise>());
    return keeps_extents && op->getNumOperands() > 0 && isa<TensorType>(op->getOperand(0).getType()) ? op->getOperand(0)
                                                                                                     : Value();
}

/* A tensor that is cast to a vaguer shape to enter a loop keeps its own only if no trip can change its extents. */
static LogicalResult carry_uncast_tensor(const UpstreamPattern &upstream) {
    auto loop = cast<LoopLikeOpInterface>(upstream.op);
    for (auto [initial, carried, yielded] :
         llvm::zip(loop.getInits(), loop.getRegionIterArgs(), loop.getYieldedValues())) {
        Operation *entry = initial.getDefiningOp();
        if (!is_named(entry, "tensor.cast")) continue;
        Value value = yielded;
        for (int count = 0;
             value != carried && value != initial && value.getType() != entry->getOperand(0).getType();) {
            value = operand_of_same_shape(value);
            if (!value || ++count == MAX_OPERATIONS_FOLLOWED) return failure();
        }
    }
    return upstream.apply_if(true);
}

static const RewriteGuard rows[] = {
    {"arith.addi", "AddIAddConstant", merge_offsets<false, false>},
    {"arith.addi", "AddISubConstantRHS", merge_offsets<false, false>},
    {"arith.addi", "AddISubConstantLHS", merge_offsets<false, true>},
    {"arith.subi", "SubILHSAddConstant", merge_offsets<true, false>},
    {"arith.subi", "SubILHSSubConstantRHS", merge_offsets<true, false>},
    {"arith.subi", "SubILHSSubConstantLHS", merge_offsets<true, true>},
    {"arith.subi", "SubIRHSSubConstantRHS", merge_offsets<false, false>},
    {"arith.subi", "SubIRHSSubConstantLHS", merge_offsets<false, true>},
    {"arith.muli", "MulIMulIConstant", merge_factors},
    {"arith.trunci", "TruncIShrSIToTrunciShrUI", truncate_high_half},
    {"arith.index_cast", "IndexCastOfIndexCast", cancel_index_casts},
    {"arith.index_castui", "IndexCastUIOfIndexCastUI", cancel_index_casts},
    {"arith.truncf", "TruncFSIToFPToSIToFP", truncate_conversion},
    {"arith.truncf", "TruncFUIToFPToUIToFP", truncate_conversion},
    {"arith.cmpf", "CmpFIntToFPConst", compare_converted},
    {"spirv.IAddCarry", "IAddCarryFold", add_with_carry},
    {"spirv.UMod", "UModSimplification", merge_remainders},
    {"tensor.generate", "ExtractFromTensorGenerate", extract_from_generated},
    {"tensor.extract", "ExtractFromTensorCast", extract_from_source},
    {"linalg.fill", "FoldFillWithTensorExtract", extract_from_source},
    {"scf.if", "CombineNestedIfs", combine_nested_ifs},
    {"scf.for", "ForOpTensorCastFolder", carry_uncast_tensor},
    {"scf.while", "WhileMoveIfDown", move_if_down},
    {"tensor.from_elements", "", nullptr, fold_listed_elements},
    {"arith.trunci", "", nullptr, fold_truncations},
    {"arith.truncf", "", nullptr, fold_float_round_trip},
    {"arith.maxnumf", "", nullptr, fold_number_extremum},
    {"arith.minnumf", "", nullptr, fold_number_extremum},
    {"math.atan2", "", nullptr, fold_angle},
    {"complex.add", "", nullptr, fold_complex_sum},
    {"complex.sub", "", nullptr, fold_complex_sum},
    {"complex.mul", "", nullptr, fold_complex_product},
    {"complex.div", "", nullptr, fold_complex_product},
    {"complex.exp", "", nullptr, fold_complex_exponential},
    {"complex.log", "", nullptr, fold_complex_logarithm},
    {"spirv.CompositeExtract", "", nullptr, fold_member},
    {"shape.div", "", nullptr, fold_shape_division},
    {"cf.switch", "", nullptr, nullptr, guard_switch_parser},
};
const ArrayRef<RewriteGuard> rewrite_guards = rows;
