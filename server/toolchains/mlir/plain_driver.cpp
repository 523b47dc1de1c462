#include "server/toolchains/mlir/plain_driver.h"

#include <llvm/Support/SourceMgr.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassRegistry.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

static bool is_plain_flag(StringRef flag) {
    static const StringRef names[] = {"pass-pipeline",         "allow-unregistered-dialect", "mlir-disable-threading",
                                      "mlir-print-op-generic", "mlir-print-debuginfo",       "mlir-print-local-scope",
                                      "sinter-guard-rewrites"};
    StringRef name = flag.ltrim('-').split('=').first;
    return llvm::is_contained(names, name) || PassInfo::lookup(name) || PassPipelineInfo::lookup(name);
}

/* Upstream reports an unmet `expected-error` and the like even without --verify-diagnostics. A transform script
 * verifies only if the dialects that it names are loaded, which must not depend on earlier requests. */
static bool is_plain_input(StringRef text) { return !text.contains("expected-") && !text.contains("transform"); }

static std::unique_ptr<MLIRContext> new_context(DialectRegistry &registry) {
    return std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
}

/* Nothing, if there is anything to say: the parser's messages can tell which dialects were loaded beforehand. */
static OwningOpRef<ModuleOp> parse_silently(const std::shared_ptr<llvm::SourceMgr> &sources,
                                            const ParserConfig &config) {
    bool has_spoken = false;
    ScopedDiagnosticHandler listener(config.getContext(), [&](Diagnostic &) { has_spoken = true; });
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, config);
    return has_spoken ? nullptr : std::move(module);
}

std::optional<int> PlainDriver::optimize(sinter::Flags flags, const llvm::MemoryBuffer &input,
                                         DialectRegistry &registry) {
    bool is_ours = guards_are_on() && llvm::all_of(flags, is_plain_flag) && is_plain_input(input.getBuffer());
    is_repeated = is_ours && llvm::equal(flags, last_flags);
    if (!is_repeated) {
        last_flags.assign(flags.begin(), flags.end());
        dialects.clear();
        context.reset();
    }
    if (!is_ours) return std::nullopt;
    if (!context) context = new_context(registry);

    MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
    context->allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input.getMemBufferRef()), llvm::SMLoc());
    FallbackAsmResourceMap unknown_resources;
    OwningOpRef<ModuleOp> module = parse_silently(sources, ParserConfig(context.get(), true, &unknown_resources));
    if (!module) return std::nullopt;

    SourceMgrDiagnosticHandler diagnostics(*sources, context.get());
    PassManager passes(module.get()->getName(), PassManager::Nesting::Implicit);
    if (failed(config.setupPassPipeline(passes)) || failed(passes.run(*module))) return EXIT_FAILURE;
    if (dialects.empty()) {
        DialectRegistry needed;
        passes.getDependentDialects(needed);
        for (StringRef name : needed.getDialectNames()) dialects.emplace_back(name);
    }
    AsmState state(*module, OpPrintingFlags(), nullptr, &unknown_resources);
    module.get()->print(llvm::outs(), state);
    llvm::outs() << '\n';
    return EXIT_SUCCESS;
}

/* Where the flags keep changing, a context that was made ahead would only be wasted. */
void PlainDriver::prepare_next(DialectRegistry &registry) {
    context.reset();
    if (!is_repeated) return;
    context = new_context(registry);
    for (const std::string &name : dialects) context->getOrLoadDialect(name);
}
