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
using Sample = std::optional<Exact>; /* nothing where an op is undefined */

namespace {

/* Where expressions are evaluated. With no coordinates, it gives a bound on their constants once they are merged. */
struct Point {
    Exact dimension, symbol; /* the first of each; the others are a little greater */

    bool gives_bound() const { return dimension == 0; }

    Sample apply(AffineExprKind kind, Sample left, Sample right) const {
        if (!left || !right) return std::nullopt;
        if (kind == AffineExprKind::Add) return *left + *right;
        if (kind == AffineExprKind::Mul || gives_bound()) return *left * *right;
        if (*right <= 0) return std::nullopt;
        if (kind == AffineExprKind::Mod) return mod(*left, *right);
        return kind == AffineExprKind::FloorDiv ? floorDiv(*left, *right) : ceilDiv(*left, *right);
    }

    Sample of(int64_t number) const { return gives_bound() ? abs(Exact(number)) : Exact(number); }

    Sample of(AffineExpr expression, Replacer replacer = nullptr) const {
        if (!expression) return std::nullopt;
        if (AffineExpr other = replacer ? replacer(expression) : nullptr) return of(other);
        if (auto constant = dyn_cast<AffineConstantExpr>(expression)) return of(constant.getValue());
        if (auto binary = dyn_cast<AffineBinaryOpExpr>(expression))
            return apply(binary.getKind(), of(binary.getLHS(), replacer), of(binary.getRHS(), replacer));
        if (gives_bound()) return Exact(1);
        if (auto one = dyn_cast<AffineDimExpr>(expression)) return dimension + 14L * one.getPosition();
        return symbol + 6L * cast<AffineSymbolExpr>(expression).getPosition();
    }

    template <typename Operand> Sample negated(Operand operand) const {
        return apply(AffineExprKind::Mul, of(operand), of(-1));
    }
};

using Meaning = function_ref<Sample(const Point &)>;

} // namespace

/* A coefficient that is off by 2^64 shows wherever its term is defined and not 0. Small and huge points together get
 * past both a difference such as `64 - s0` and a quotient. */
static bool has_wrapped(AffineExpr built, Meaning meaning) {
    Sample bound = guards_are_on() ? meaning(Point{}) : std::nullopt;
    if (!bound || *bound <= INT64_MAX) return false;
    Exact huge = Exact(INT64_MAX - 24) * Exact(INT64_MAX - 164);
    const Point points[] = {{Exact(1), Exact(1)}, {Exact(1009), Exact(101)}, {huge, Exact(2)}, {huge * huge + 3, huge}};
    return llvm::any_of(points, [&](const Point &point) {
        Sample actual = point.of(built), expected = meaning(point);
        return actual && expected && *actual != *expected;
    });
}

/* There is no way to build it unmerged, nor to fail a builder, so the run ends here. */
static AffineExpr require(AffineExpr built, AffineExpr source, Meaning meaning) {
    if (!has_wrapped(built, meaning)) return built;
    llvm::errs() << "error: the affine expression that is built from '" << source << "' would become '" << built
                 << "', which has another value; its constants must fit 64 bits once they are merged\n";
    llvm::sys::RunInterruptHandlers(); /* removes the output file */
    _exit(EXIT_FAILURE);
}

/* ---- Sums and products ---- */

#define GUARD_OPERATOR(sign, Right, kind, take, symbol)                                                                \
    AffineExpr AffineExpr::operator sign(Right right) const {                                                          \
        static const auto upstream =                                                                                   \
            reinterpret_cast<AffineExpr (*)(const AffineExpr *, Right)>(upstream_function(symbol));                    \
        return require(upstream(this, right), *this,                                                                   \
                       [&](const Point &at) { return at.apply(AffineExprKind::kind, at.of(*this), at.take(right)); }); \
    }
GUARD_OPERATOR(+, AffineExpr, Add, of, "_ZNK4mlir10AffineExprplES0_")
GUARD_OPERATOR(-, AffineExpr, Add, negated, "_ZNK4mlir10AffineExprmiES0_")
GUARD_OPERATOR(*, AffineExpr, Mul, of, "_ZNK4mlir10AffineExprmlES0_")
GUARD_OPERATOR(+, int64_t, Add, of, "_ZNK4mlir10AffineExprplEl")
GUARD_OPERATOR(-, int64_t, Add, negated, "_ZNK4mlir10AffineExprmiEl")
GUARD_OPERATOR(*, int64_t, Mul, of, "_ZNK4mlir10AffineExprmlEl")

AffineExpr AffineExpr::operator-() const { return *this * -1; }

AffineExpr mlir::getAffineBinaryOpExpr(AffineExprKind kind, AffineExpr left, AffineExpr right) {
    static const auto upstream = reinterpret_cast<decltype(&getAffineBinaryOpExpr)>(
        upstream_function("_ZN4mlir21getAffineBinaryOpExprENS_14AffineExprKindENS_10AffineExprES1_"));
    return require(upstream(kind, left, right), left,
                   [&](const Point &at) { return at.apply(kind, at.of(left), at.of(right)); });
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
    return require(upstream(this, dimensions, symbols), *this, [&](const Point &at) { return at.of(*this, replacer); });
}

AffineExpr AffineExpr::replaceDims(ArrayRef<AffineExpr> others) const { return replaceDimsAndSymbols(others, {}); }
AffineExpr AffineExpr::replaceSymbols(ArrayRef<AffineExpr> others) const { return replaceDimsAndSymbols({}, others); }
AffineExpr AffineExpr::compose(AffineMap map) const { return replaceDims(map.getResults()); }

AffineExpr AffineExpr::replace(const Replacements &others) const {
    static const auto upstream = reinterpret_cast<AffineExpr (*)(const AffineExpr *, const Replacements &)>(
        upstream_function("_ZNK4mlir10AffineExpr7replaceERKN4llvm8DenseMapIS0_S0_NS1_12DenseMapInfoIS0_vEENS1_"
                          "6detail12DenseMapPairIS0_S0_EEEE"));
    auto replacer = [&](AffineExpr part) { return others.lookup(part); };
    return require(upstream(this, others), *this, [&](const Point &at) { return at.of(*this, replacer); });
}

AffineExpr AffineExpr::replace(AffineExpr part, AffineExpr other) const { return replace(Replacements{{part, other}}); }

/* ---- Simplifying, which can be left undone ---- */

AffineExpr mlir::simplifyAffineExpr(AffineExpr expression, unsigned dimensions, unsigned symbols) {
    static const auto upstream = reinterpret_cast<decltype(&simplifyAffineExpr)>(
        upstream_function("_ZN4mlir18simplifyAffineExprENS_10AffineExprEjj"));
    AffineExpr simple = upstream(expression, dimensions, symbols);
    return has_wrapped(simple, [&](const Point &at) { return at.of(expression); }) ? expression : simple;
}
