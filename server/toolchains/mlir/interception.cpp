/* Puts the guards in place. MLIR has no API for replacing an op's hooks, but every dialect registers its ops through
 * one function of libMLIR, and the dynamic linker prefers this program's definition of it. */
#include <dlfcn.h>

#include <llvm/Support/CommandLine.h>

#include "server/toolchains/mlir/guards.h"

using namespace mlir;

static llvm::cl::opt<bool> guard_flag("sinter-guard-rewrites",
                                      llvm::cl::desc("Apply no rewrite where it would change a result"));

bool guards_are_on() { return guard_flag; }

void *upstream_function(const char *symbol) {
    void *function = dlsym(RTLD_NEXT, symbol);
    if (!function) llvm::report_fatal_error(Twine("libMLIR does not have ") + symbol);
    return function;
}

LogicalResult UpstreamPattern::apply_and_repair(StringRef name, function_ref<void(Operation *)> repair) const {
    struct Watcher : RewriterBase::ForwardingListener {
        using ForwardingListener::ForwardingListener;
        void notifyOperationInserted(Operation *inserted, OpBuilder::InsertPoint previous) override {
            if (!previous.isSet() && is_named(inserted, wanted)) made = inserted;
            ForwardingListener::notifyOperationInserted(inserted, previous);
        }
        StringRef wanted;
        Operation *made = nullptr;
    };
    OpBuilder::Listener *driver = rewriter.getListener();
    Watcher watcher(driver);
    watcher.wanted = name;
    rewriter.setListener(&watcher);
    LogicalResult outcome = apply_if(true);
    rewriter.setListener(driver);
    if (succeeded(outcome) && watcher.made) rewriter.modifyOpInPlace(watcher.made, [&] { repair(watcher.made); });
    return outcome;
}

namespace {

/* It has the original's name, benefit and place in the set, so `disable-patterns` and the order of rewrites hold. */
class GuardedPattern : public RewritePattern {
  public:
    GuardedPattern(std::unique_ptr<RewritePattern> upstream, const RewriteGuard &row)
        : RewritePattern(upstream->getRootKind()->getStringRef(), upstream->getBenefit(), upstream->getContext()),
          original(std::move(upstream)), guard(row) {
        setDebugName(original->getDebugName());
        addDebugLabels(original->getDebugLabels());
        setHasBoundedRewriteRecursion(original->hasBoundedRewriteRecursion());
    }
    LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
        return guard.pattern({*original, op, rewriter});
    }

  private:
    std::unique_ptr<RewritePattern> original;
    const RewriteGuard &guard;
};

/* Stands for an op's model, and forwards to it all but what a guard covers. */
class GuardedModel : public OperationName::Impl {
  public:
    explicit GuardedModel(std::unique_ptr<Impl> upstream)
        : Impl(upstream->getName(), upstream->getDialect(), upstream->getTypeID(),
               std::move(upstream->getInterfaceMap())),
          model(std::move(upstream)) {
        for (const RewriteGuard &guard : rewrite_guards)
            if (guard.operation == name.getValue() && guard.fold) fold = guard.fold;
    }

    LogicalResult foldHook(Operation *op, ArrayRef<Attribute> constants, SmallVectorImpl<OpFoldResult> &results) final {
        return fold ? fold({*model, op, constants, results}) : model->foldHook(op, constants, results);
    }

    void getCanonicalizationPatterns(RewritePatternSet &set, MLIRContext *context) final {
        auto &patterns = set.getNativePatterns();
        size_t earlier = patterns.size();
        model->getCanonicalizationPatterns(set, context);
        for (const RewriteGuard &guard : rewrite_guards) {
            if (guard.operation != name.getValue() || !guard.pattern) continue;
            auto found = std::find_if(patterns.begin() + earlier, patterns.end(), [&](const auto &pattern) {
                StringRef written = pattern->getDebugName();
                written.consume_front("(anonymous namespace)::");
                return written == guard.pattern_name;
            });
            /* Renamed, it would run unguarded. */
            if (found == patterns.end()) llvm::report_fatal_error("libMLIR has no pattern " + guard.pattern_name);
            *found = std::make_unique<GuardedPattern>(std::move(*found), guard);
        }
    }

    OperationName::ParseAssemblyFn getParseAssemblyFn() final {
        for (const RewriteGuard &guard : rewrite_guards)
            if (guard.operation == name.getValue() && guard.parser) return guard.parser(model->getParseAssemblyFn());
        return model->getParseAssemblyFn();
    }

    using Properties = OpaqueProperties;
    using Complaint = function_ref<InFlightDiagnostic()>;
#define FORWARD(Result, method, parameters, arguments)                                                                 \
    Result method parameters final { return model->method arguments; }
    /* clang-format off */
    FORWARD(bool, hasTrait, (TypeID trait), (trait))
    FORWARD(void, populateDefaultAttrs, (const OperationName &kind, NamedAttrList &list), (kind, list))
    FORWARD(void, printAssembly, (Operation *op, OpAsmPrinter &printer, StringRef usual), (op, printer, usual))
    FORWARD(LogicalResult, verifyInvariants, (Operation *op), (op))
    FORWARD(LogicalResult, verifyRegionInvariants, (Operation *op), (op))
    FORWARD(std::optional<Attribute>, getInherentAttr, (Operation *op, StringRef key), (op, key))
    FORWARD(void, setInherentAttr, (Operation *op, StringAttr key, Attribute value), (op, key, value))
    FORWARD(void, populateInherentAttrs, (Operation *op, NamedAttrList &list), (op, list))
    FORWARD(LogicalResult, verifyInherentAttrs, (OperationName kind, NamedAttrList &list, Complaint complain),
            (kind, list, complain))
    FORWARD(int, getOpPropertyByteSize, (), ())
    FORWARD(void, initProperties, (OperationName kind, Properties to, Properties from), (kind, to, from))
    FORWARD(void, deleteProperties, (Properties properties), (properties))
    FORWARD(void, populateDefaultProperties, (OperationName kind, Properties properties), (kind, properties))
    FORWARD(LogicalResult, setPropertiesFromAttr, (OperationName kind, Properties to, Attribute from, Complaint complain),
            (kind, to, from, complain))
    FORWARD(Attribute, getPropertiesAsAttr, (Operation *op), (op))
    FORWARD(void, copyProperties, (Properties to, Properties from), (to, from))
    FORWARD(bool, compareProperties, (Properties left, Properties right), (left, right))
    FORWARD(llvm::hash_code, hashProperties, (Properties properties), (properties))
    /* clang-format on */
#undef FORWARD

  private:
    std::unique_ptr<Impl> model;
    LogicalResult (*fold)(const UpstreamFold &) = nullptr;
};

} // namespace

void RegisteredOperationName::insert(std::unique_ptr<OperationName::Impl> model, ArrayRef<StringRef> attribute_names) {
    static const auto upstream = reinterpret_cast<void (*)(std::unique_ptr<Impl>, ArrayRef<StringRef>)>(
        upstream_function("_ZN4mlir23RegisteredOperationName6insertESt10unique_ptrINS_13OperationName4ImplESt14default_"
                          "deleteIS3_EEN4llvm8ArrayRefINS7_9StringRefEEE"));
    auto covers = [name = model->getName().getValue()](const RewriteGuard &guard) { return guard.operation == name; };
    if (guards_are_on() && llvm::any_of(rewrite_guards, covers))
        model = std::make_unique<GuardedModel>(std::move(model));
    upstream(std::move(model), attribute_names);
}

LogicalResult PassManager::run(Operation *module) {
    static const auto upstream = reinterpret_cast<LogicalResult (*)(PassManager *, Operation *)>(
        upstream_function("_ZN4mlir11PassManager3runEPNS_9OperationE"));
    if (!guards_are_on()) return upstream(this, module);
    SparseSurvey survey(module);
    guard_affine_hoisting(*this);
    guard_clamp_expansion(*this);
    return upstream(this, module);
}
