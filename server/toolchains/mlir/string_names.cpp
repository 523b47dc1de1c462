#include "server/toolchains/mlir/string_names.h"

#include <atomic>

#include <mlir/Conversion/LLVMCommon/PrintCallHelper.h>
#include <mlir/IR/BuiltinOps.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

static std::atomic<int> next_number;

void restart_string_names() { next_number = 0; }

/* Upstream takes a name that is free as it is. */
LogicalResult LLVM::createPrintStrCall(OpBuilder &builder, Location location, ModuleOp module, StringRef stem,
                                       StringRef text, const LLVMTypeConverter &types, bool adds_newline,
                                       std::optional<StringRef> function, SymbolTableCollection *tables) {
    static const auto upstream = reinterpret_cast<decltype(&createPrintStrCall)>(upstream_function(
        "_ZN4mlir4LLVM18createPrintStrCallERNS_9OpBuilderENS_8LocationENS_8ModuleOpEN4llvm9StringRefES6_RKNS_"
        "17LLVMTypeConverterEbSt8optionalIS6_EPNS_21SymbolTableCollectionE"));
    StringAttr name = builder.getStringAttr(stem);
    while (tables ? tables->lookupSymbolIn(module, name) : module.lookupSymbol(name))
        name = builder.getStringAttr(stem + "_" + Twine(next_number++));
    return upstream(builder, location, module, name, text, types, adds_newline, function, tables);
}
