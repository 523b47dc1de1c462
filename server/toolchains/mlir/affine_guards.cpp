/* Upstream merges the constants of an affine expression as it builds it, and wraps where they pass 64 bits. A division
 * of such an expression is then simplified wrongly. This program defines the builders in libMLIR's place (see
 * interception.cpp), and holds each result to its operands in exact arithmetic. */
#include <unistd.h>

#include <llvm/ADT/DynamicAPInt.h>
#include <llvm/Support/Signals.h>
#include <mlir/IR/AffineMap.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;
using Exact = llvm::DynamicAPInt;
using Replacements = DenseMap<AffineExpr, AffineExpr>;
/* Gives what stands in an expression's place, or null. */
using Replacer = function_ref<AffineExpr(AffineExpr)>;

/* Nothing where the op is undefined. */
static std::optional<Exact> apply(AffineExprKind kind, std::optional<Exact> left, std::optional<Exact> right) {
    if (!left || !right) return std::nullopt;
    if (kind == AffineExprKind::Add) return *left + *right;
    if (kind == AffineExprKind::Mul) return *left * *right;
    if (*right <= 0) return std::nullopt;
    if (kind == AffineExprKind::Mod) return mod(*left, *right);
    return kind == AffineExprKind::FloorDiv ? floorDiv(*left, *right) : ceilDiv(*left, *right);
}

/* At one point with no coordinate 0, where a coefficient that is off by 2^64 shows. */
static std::optional<Exact> sample(AffineExpr expression, Replacer replacer = nullptr) {
    if (!expression) return std::nullopt;
    if (AffineExpr other = replacer ? replacer(expression) : nullptr) return sample(other);
    if (auto constant = dyn_cast<AffineConstantExpr>(expression)) return Exact(constant.getValue());
    if (auto dimension = dyn_cast<AffineDimExpr>(expression)) return Exact(1009 + 14L * dimension.getPosition());
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expression)) return Exact(101 + 6L * symbol.getPosition());
    auto binary = cast<AffineBinaryOpExpr>(expression);
    return apply(binary.getKind(), sample(binary.getLHS(), replacer), sample(binary.getRHS(), replacer));
}

static bool differ(std::optional<Exact> one, std::optional<Exact> other) { return one && other && *one != *other; }

/* There is no way to build it unmerged, nor to fail a builder, so the run ends here. */
static AffineExpr require(AffineExpr built, AffineExpr source, function_ref<std::optional<Exact>()> expected) {
    if (!guards_are_on() || !differ(sample(built), expected())) return built;
    llvm::errs() << "error: the affine expression that is built from '" << source << "' would become '" << built
                 << "', which has another value; its constants must fit 64 bits once they are merged\n";
    llvm::sys::RunInterruptHandlers(); /* removes the output file */
    _exit(EXIT_FAILURE);
}

/* ---- Sums and products ---- */

static std::optional<Exact> sample(int64_t number) { return Exact(number); }

#define GUARD_OPERATOR(sign, Right, symbol)                                                                            \
    AffineExpr AffineExpr::operator sign(Right right) const {                                                          \
        static const auto upstream =                                                                                   \
            reinterpret_cast<AffineExpr (*)(const AffineExpr *, Right)>(upstream_function(symbol));                    \
        return require(upstream(this, right), *this, [&] {                                                             \
            std::optional<Exact> first = sample(*this), second = sample(right);                                        \
            return first && second ? std::optional(*first sign * second) : std::nullopt;                               \
        });                                                                                                            \
    }
GUARD_OPERATOR(+, AffineExpr, "_ZNK4mlir10AffineExprplES0_")
GUARD_OPERATOR(-, AffineExpr, "_ZNK4mlir10AffineExprmiES0_")
GUARD_OPERATOR(*, AffineExpr, "_ZNK4mlir10AffineExprmlES0_")
GUARD_OPERATOR(+, int64_t, "_ZNK4mlir10AffineExprplEl")
GUARD_OPERATOR(-, int64_t, "_ZNK4mlir10AffineExprmiEl")
GUARD_OPERATOR(*, int64_t, "_ZNK4mlir10AffineExprmlEl")

AffineExpr AffineExpr::operator-() const { return *this * -1; }

AffineExpr mlir::getAffineBinaryOpExpr(AffineExprKind kind, AffineExpr left, AffineExpr right) {
    static const auto upstream = reinterpret_cast<decltype(&getAffineBinaryOpExpr)>(
        upstream_function("_ZN4mlir21getAffineBinaryOpExprENS_14AffineExprKindENS_10AffineExprES1_"));
    return require(upstream(kind, left, right), left, [&] { return apply(kind, sample(left), sample(right)); });
}

/* ---- Substitutions, which call libMLIR's own copies of the above ---- */

AffineExpr AffineExpr::replaceDimsAndSymbols(ArrayRef<AffineExpr> dimensions, ArrayRef<AffineExpr> symbols) const {
    using Function = AffineExpr (*)(const AffineExpr *, ArrayRef<AffineExpr>, ArrayRef<AffineExpr>);
    static const auto upstream = reinterpret_cast<Function>(
        upstream_function("_ZNK4mlir10AffineExpr21replaceDimsAndSymbolsEN4llvm8ArrayRefIS0_EES3_"));
    auto replacer = [&](AffineExpr part) -> AffineExpr {
        if (auto dimension = dyn_cast<AffineDimExpr>(part); dimension && dimension.getPosition() < dimensions.size())
            return dimensions[dimension.getPosition()];
        auto symbol = dyn_cast<AffineSymbolExpr>(part);
        return symbol && symbol.getPosition() < symbols.size() ? symbols[symbol.getPosition()] : nullptr;
    };
    return require(upstream(this, dimensions, symbols), *this, [&] { return sample(*this, replacer); });
}

AffineExpr AffineExpr::replaceDims(ArrayRef<AffineExpr> others) const { return replaceDimsAndSymbols(others, {}); }
AffineExpr AffineExpr::replaceSymbols(ArrayRef<AffineExpr> others) const { return replaceDimsAndSymbols({}, others); }
AffineExpr AffineExpr::compose(AffineMap map) const { return replaceDims(map.getResults()); }

AffineExpr AffineExpr::replace(const Replacements &others) const {
    static const auto upstream = reinterpret_cast<AffineExpr (*)(const AffineExpr *, const Replacements &)>(
        upstream_function("_ZNK4mlir10AffineExpr7replaceERKN4llvm8DenseMapIS0_S0_NS1_12DenseMapInfoIS0_vEENS1_"
                          "6detail12DenseMapPairIS0_S0_EEEE"));
    auto replacer = [&](AffineExpr part) { return others.lookup(part); };
    return require(upstream(this, others), *this, [&] { return sample(*this, replacer); });
}

AffineExpr AffineExpr::replace(AffineExpr part, AffineExpr other) const { return replace(Replacements{{part, other}}); }

/* ---- Simplifying, which can be left undone ---- */

AffineExpr mlir::simplifyAffineExpr(AffineExpr expression, unsigned dimensions, unsigned symbols) {
    static const auto upstream = reinterpret_cast<decltype(&simplifyAffineExpr)>(
        upstream_function("_ZN4mlir18simplifyAffineExprENS_10AffineExprEjj"));
    AffineExpr simple = upstream(expression, dimensions, symbols);
    return guards_are_on() && differ(sample(simple), sample(expression)) ? expression : simple;
}
