/* The guards of numbers that their type cannot hold. Some define a function in libMLIR's place; see interception.cpp.
 */
#include <cmath>

#include <llvm/ADT/StringExtras.h>
#include <mlir/IR/OpImplementation.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

/* ---- Upstream cuts a case of cf.switch to the flag's width ---- */

/* Of text that has parsed. Empty at its end. */
static StringRef take_token(StringRef &text) {
    while ((text = text.ltrim()).starts_with("//")) text = text.drop_until([](char next) { return next == '\n'; });
    size_t length = std::max<size_t>(text.take_while(llvm::isAlnum).size(), 1);
    if (text.starts_with("\""))
        for (bool is_closed = false; !is_closed && length < text.size(); length += text[length] == '\\' ? 2 : 1)
            is_closed = text[length] == '"';
    StringRef token = text.take_front(length);
    text = text.substr(length);
    return token;
}

/* Only the text still has the whole value. A case is a number before `: ^`. */
static ParseResult check_cases(OpAsmParser &parser, StringRef text, unsigned width) {
    for (StringRef sign, number, colon, token; !(token = take_token(text)).empty();
         sign = number, number = colon, colon = token) {
        uint64_t size;
        StringRef digits = number;
        unsigned radix = digits.consume_front("0x") ? 16 : 10;
        if (token != "^" || colon != ":" || digits.getAsInteger(radix, size)) continue;
        if (sign == "-" ? !llvm::isIntN(width, static_cast<int64_t>(-size)) : !llvm::isUIntN(width, size))
            return parser.emitError(SMLoc::getFromPointer(number.data()))
                   << "case value does not fit the flag's " << width << " bits";
    }
    return success();
}

OperationName::ParseAssemblyFn guard_switch_parser(OperationName::ParseAssemblyFn upstream) {
    return [parse = std::move(upstream)](OpAsmParser &parser, OperationState &state) mutable -> ParseResult {
        const char *start = parser.getCurrentLocation().getPointer();
        if (parse(parser, state)) return failure();
        auto flag = dyn_cast<IntegerType>(state.operands.front().getType());
        StringRef text(start, parser.getCurrentLocation().getPointer() - start);
        return flag ? check_cases(parser, text, flag.getWidth()) : success();
    };
}

/* ---- In a type with neither infinity nor NaN, upstream stores an infinity as 0 ---- */

static bool saturates(Type type) {
    auto real = dyn_cast<FloatType>(type);
    return guards_are_on() && real && !APFloat::semanticsHasInf(real.getFloatSemantics()) &&
           !APFloat::semanticsHasNaN(real.getFloatSemantics());
}

static APFloat saturated(const APFloat &value) {
    return value.isInfinity() ? APFloat::getLargest(value.getSemantics(), value.isNegative()) : value;
}

FloatAttr FloatAttr::get(Type type, const APFloat &value) {
    static const auto upstream = reinterpret_cast<FloatAttr (*)(Type, const APFloat &)>(
        upstream_function("_ZN4mlir9FloatAttr3getENS_4TypeERKN4llvm7APFloatE"));
    return saturates(type) ? upstream(type, saturated(value)) : upstream(type, value);
}

FloatAttr FloatAttr::get(Type type, double value) {
    static const auto upstream =
        reinterpret_cast<FloatAttr (*)(Type, double)>(upstream_function("_ZN4mlir9FloatAttr3getENS_4TypeEd"));
    FloatAttr number = upstream(type, value);
    return std::isinf(value) && saturates(type) ? get(type, number.getValue()) : number;
}

DenseElementsAttr DenseElementsAttr::get(ShapedType type, ArrayRef<APFloat> lanes) {
    static const auto upstream = reinterpret_cast<DenseElementsAttr (*)(ShapedType, ArrayRef<APFloat>)>(
        upstream_function("_ZN4mlir17DenseElementsAttr3getENS_10ShapedTypeEN4llvm8ArrayRefINS2_7APFloatEEE"));
    return saturates(type.getElementType()) ? upstream(type, llvm::map_to_vector(lanes, saturated))
                                            : upstream(type, lanes);
}
