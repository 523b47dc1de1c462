#include "server/toolchains/mlir/compile/upstream_ops.h"

#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/Math/IR/Math.h>

#include "core/passes/lower/convention.h"

using namespace mlir;
using arith::CmpIPredicate;

void decompose_operations(ModuleOp module) {
    IRRewriter rewriter(module.getContext());
    module.walk([&](Operation *op) {
        rewriter.setInsertionPoint(op);
        /* One that stays is reported later, as any op that cannot be lowered. */
        if (auto pack = dyn_cast<linalg::PackOp>(op)) {
            (void)linalg::lowerPack(rewriter, pack);
        } else if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
            (void)linalg::lowerUnPack(rewriter, unpack);
        } else if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op); softmax && softmax.hasPureTensorSemantics()) {
            if (auto results = softmax.decomposeOperation(rewriter); succeeded(results))
                rewriter.replaceOp(op, *results);
        } else if (auto clamp = dyn_cast<math::ClampFOp>(op)) { /* math-expand-ops swaps the bounds */
            Value capped = arith::MinimumFOp::create(rewriter, op->getLoc(), clamp.getValue(), clamp.getMax());
            rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, capped, clamp.getMin());
        }
    });
}

static void replace_expansion(memref::ExpandShapeOp op) {
    if (op.getOutputShape().size() < 2) return;
    IRRewriter rewriter(op);
    Location location = op.getLoc();
    auto source = memref::ExtractStridedMetadataOp::create(rewriter, location, op.getSrc());
    auto [fixed_strides, fixed_offset] = op.getResultType().getStridesAndOffset();
    auto as_typed = [&](int64_t fixed, Value value) {
        return ShapedType::isDynamic(fixed) ? OpFoldResult(value) : rewriter.getIndexAttr(fixed);
    };
    SmallVector<OpFoldResult> sizes = op.getMixedOutputShape(), strides(sizes.size());
    for (auto [dimension, group] : llvm::enumerate(op.getReassociationIndices())) {
        Value stride = source.getStrides()[dimension];
        for (int64_t at : llvm::reverse(group)) {
            Value size = getValueOrCreateConstantIndexOp(rewriter, location, sizes[at]);
            sizes[at] = as_typed(op.getResultType().getDimSize(at), size);
            strides[at] = as_typed(fixed_strides[at], stride);
            stride = arith::MulIOp::create(rewriter, location, stride, size);
        }
    }
    rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(op, op.getResultType(), source.getBaseBuffer(),
                                                           as_typed(fixed_offset, source.getOffset()), sizes, strides);
}

void replace_expansions(ModuleOp module) { module.walk(replace_expansion); }

namespace {

/* Builds before one op. */
struct Check {
    OpBuilder builder;
    Location location;

    explicit Check(Operation *op) : builder(op), location(op->getLoc()) {}

    Value index(OpFoldResult value) { return getValueOrCreateConstantIndexOp(builder, location, value); }
    Value index(int64_t value) { return index(builder.getIndexAttr(value)); }
    Value extent(Value shaped, int64_t dimension) {
        return linalg::createOrFoldDimOp(builder, location, shaped, dimension);
    }
    void require(CmpIPredicate predicate, Value left, Value right, int64_t status) {
        Value holds = builder.createOrFold<arith::CmpIOp>(location, predicate, left, right);
        if (!matchPattern(holds, m_One()))
            cf::AssertOp::create(builder, location, holds, "")
                ->setAttr(FAILURE_ATTRIBUTE, builder.getI64IntegerAttr(status));
    }
    /* A product that wraps, or has a negative factor, is no count of elements. */
    Value count(ArrayRef<Value> extents) {
        Value product = index(1);
        for (Value next : extents) {
            require(CmpIPredicate::sge, next, index(0), FAILURE_SHAPE);
            auto halves = arith::MulUIExtendedOp::create(builder, location, product, next);
            require(CmpIPredicate::eq, halves.getHigh(), index(0), FAILURE_SHAPE);
            product = halves.getLow();
        }
        return product;
    }
    void require_range(Value memory, int64_t dimension, Value first, int64_t length) {
        Value size = extent(memory, dimension);
        require(CmpIPredicate::ule, first, size, FAILURE_INDEX);
        require(CmpIPredicate::ule, index(length), arith::SubIOp::create(builder, location, size, first),
                FAILURE_INDEX);
    }
};

} // namespace

/* Upstream compares no extents where one of the loops is empty. */
static void check_loop_extents(linalg::LinalgOp op) {
    if (!op.hasDynamicShape()) return;
    Check check(op);
    SmallVector<Value> extents(op.getNumLoops());
    for (OpOperand &operand : op->getOpOperands()) {
        if (!isa<RankedTensorType, MemRefType>(operand.get().getType())) continue;
        for (auto [dimension, expression] : llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
            auto loop = dyn_cast<AffineDimExpr>(expression);
            if (!loop) continue;
            Value extent = check.extent(operand.get(), dimension), &known = extents[loop.getPosition()];
            if (known)
                check.require(CmpIPredicate::eq, known, extent, FAILURE_SHAPE);
            else
                known = extent;
        }
    }
}

template <typename Op> static void check_expansion(Op op) {
    if (op.getOutputShape().empty() && op.getSrcType().hasStaticShape()) return;
    Check check(op);
    SmallVector<OpFoldResult> shape = getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), check.builder);
    for (auto [dimension, group] : llvm::enumerate(op.getReassociationIndices())) {
        Value count = check.count(llvm::map_to_vector(group, [&](int64_t at) { return check.index(shape[at]); }));
        check.require(CmpIPredicate::eq, count, check.extent(op.getSrc(), dimension), FAILURE_SHAPE);
    }
}

template <typename Op, typename Read> static void check_reshape(Op op) {
    auto source = cast<ShapedType>(op.getSource().getType()), result = cast<ShapedType>(op.getType());
    if (!source.hasRank() || !result.hasRank()) return;
    Check check(op);
    SmallVector<Value> before, after;
    for (int64_t at = 0; at < source.getRank(); at++) before.push_back(check.extent(op.getSource(), at));
    for (int64_t at = 0; at < result.getRank(); at++) {
        Value given = Read::create(check.builder, check.location, op.getShape(), check.index(at));
        after.push_back(
            getValueOrCreateCastToIndexLike(check.builder, check.location, check.builder.getIndexType(), given));
        if (!result.isDynamicDim(at))
            check.require(CmpIPredicate::eq, after.back(), check.index(result.getDimSize(at)), FAILURE_SHAPE);
    }
    Value count = check.count(before);
    check.require(CmpIPredicate::eq, count, check.count(after), FAILURE_SHAPE);
}

void check_shapes(ModuleOp module) {
    module.walk([](Operation *op) {
        llvm::TypeSwitch<Operation *>(op)
            .Case<linalg::LinalgOp>(check_loop_extents)
            .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>([](auto expansion) { check_expansion(expansion); })
            .Case<tensor::ReshapeOp>(check_reshape<tensor::ReshapeOp, tensor::ExtractOp>)
            .Case<memref::ReshapeOp>(check_reshape<memref::ReshapeOp, memref::LoadOp>);
    });
}

/* The vector covers the last dimensions, unless the memref's elements are vectors themselves. */
template <typename Op> static void check_load_or_store(Op op) {
    ArrayRef<int64_t> lengths = op.getVectorType().getShape();
    if (isa<VectorType>(op.getMemRefType().getElementType())) lengths = {};
    Check check(op);
    for (auto [dimension, first] : llvm::enumerate(op.getIndices())) {
        size_t from_end = op.getIndices().size() - dimension;
        check.require_range(op.getBase(), dimension, first, from_end > lengths.size() ? 1 : lengths.end()[-from_end]);
    }
}

namespace {

/* Of an access whose mask keeps some lanes out. Those may lie anywhere. */
struct LaneCheck : Check {
    Value mask;
    VectorType type;

    LaneCheck(Operation *op, Value given)
        : Check(op), mask(flattened(given)), type(cast<VectorType>(mask.getType()).clone(builder.getI64Type())) {}

    template <typename Op, typename... Arguments> Value make(Arguments... arguments) {
        return builder.createOrFold<Op>(location, arguments...);
    }
    Value flattened(Value lanes) {
        auto shaped = cast<VectorType>(lanes.getType());
        if (shaped.getRank() == 1) return lanes;
        return make<vector::ShapeCastOp>(VectorType::get(shaped.getNumElements(), shaped.getElementType()), lanes);
    }
    Value widened(Value lanes) {
        Type lane = getElementTypeOrSelf(lanes);
        if (lane.isIndex()) return make<arith::IndexCastOp>(type, flattened(lanes));
        if (lane.getIntOrFloatBitWidth() > 64) return make<arith::TruncIOp>(type, flattened(lanes));
        return lane.isInteger(64) ? flattened(lanes) : make<arith::ExtSIOp>(type, flattened(lanes));
    }
    Value spread(Value number) {
        return make<vector::BroadcastOp>(type, make<arith::IndexCastOp>(builder.getI64Type(), number));
    }
    Value steps() { return widened(make<vector::StepOp>(VectorType(type.clone(builder.getIndexType())))); }
    Value count_of(Value bits) {
        Value sum = make<vector::ReductionOp>(vector::CombiningKind::ADD, make<arith::ExtUIOp>(type, bits));
        return make<arith::IndexCastOp>(builder.getIndexType(), sum);
    }
    void require_below(Value positions, Value size) {
        Value outside = make<arith::CmpIOp>(CmpIPredicate::uge, positions, spread(size));
        require(CmpIPredicate::eq, count_of(make<arith::AndIOp>(mask, outside)), index(0), FAILURE_INDEX);
    }
    /* With `stops_at_end`, the op itself leaves out the lanes past the end of the row. */
    void require_in_row(Value memory, ValueRange indices, bool stops_at_end = false) {
        if (indices.empty()) return;
        Value positions = make<arith::AddIOp>(spread(indices.back()), steps()),
              size = extent(memory, indices.size() - 1);
        if (stops_at_end)
            mask = make<arith::AndIOp>(mask, make<arith::CmpIOp>(CmpIPredicate::slt, positions, spread(size)));
        require_below(positions, size);
        for (auto [dimension, at] : llvm::enumerate(indices.drop_back()))
            require_below(spread(at), extent(memory, dimension));
    }
};

} // namespace

/* These use as many elements, side by side, as the mask has bits set. */
template <typename Op> static void check_packed(Op op) {
    LaneCheck check(op, op.getMask());
    check.mask = check.make<arith::CmpIOp>(CmpIPredicate::ult, check.steps(), check.spread(check.count_of(check.mask)));
    check.require_in_row(op.getBase(), op.getIndices());
}

/* The offset of a lane may lead into another row. */
template <typename Op> static void check_scattered(Op op) {
    LaneCheck check(op, op.getMask());
    Value first = check.index(0), size = check.index(1);
    for (auto [dimension, at] : llvm::enumerate(op.getOffsets())) {
        Value extent = check.extent(op.getBase(), dimension);
        first = check.make<arith::AddIOp>(check.make<arith::MulIOp>(first, extent), at);
        size = check.make<arith::MulIOp>(size, extent);
    }
    check.require_below(check.make<arith::AddIOp>(check.spread(first), check.widened(op.getIndices())), size);
}

/* A transfer itself keeps within the bounds of a dimension that is not marked `in_bounds`. */
static void check_transfer(VectorTransferOpInterface op) {
    if (op.getMask()) {
        if (op.getTransferRank() == 1 && op.getPermutationMap().isMinorIdentity())
            LaneCheck(op, op.getMask()).require_in_row(op.getBase(), op.getIndices(), !op.isDimInBounds(0));
        return;
    }
    SmallVector<int64_t> lengths(op.getIndices().size(), 1);
    for (auto [at, expression] : llvm::enumerate(op.getPermutationMap().getResults()))
        if (auto dimension = dyn_cast<AffineDimExpr>(expression))
            lengths[dimension.getPosition()] = op.isDimInBounds(at) ? op.getVectorType().getDimSize(at) : 0;
    Check check(op);
    for (auto [dimension, first] : llvm::enumerate(op.getIndices())) {
        if (lengths[dimension])
            check.require_range(op.getBase(), dimension, first, lengths[dimension]);
        else
            check.require(CmpIPredicate::sge, first, check.index(0), FAILURE_INDEX);
    }
}

static constexpr StringLiteral checked_attribute = "sinter.checked";

void mark_checked_accesses(ModuleOp module) {
    module.walk([](Operation *op) {
        if (isa<memref::LoadOp, memref::StoreOp>(op)) op->setAttr(checked_attribute, UnitAttr::get(op->getContext()));
    });
}

/* A transfer whose lanes do not lie side by side has become a loop of these. */
template <typename Op> static void check_lane(Op op) {
    if (op->removeAttr(checked_attribute)) return;
    Check check(op);
    for (auto [dimension, at] : llvm::enumerate(op.getIndices()))
        check.require(CmpIPredicate::ult, at, check.extent(op.getMemRef(), dimension), FAILURE_INDEX);
}

void check_vector_accesses(ModuleOp module) {
    module.walk([](Operation *op) {
        llvm::TypeSwitch<Operation *>(op)
            .Case<vector::LoadOp, vector::StoreOp>([](auto access) { check_load_or_store(access); })
            .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>([](auto access) {
                LaneCheck(access, access.getMask()).require_in_row(access.getBase(), access.getIndices());
            })
            .Case<vector::ExpandLoadOp, vector::CompressStoreOp>([](auto access) { check_packed(access); })
            .Case<vector::GatherOp, vector::ScatterOp>([](auto access) { check_scattered(access); })
            .Case<memref::LoadOp, memref::StoreOp>([](auto access) { check_lane(access); })
            .Case<VectorTransferOpInterface>(check_transfer);
    });
}
