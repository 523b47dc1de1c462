/* Takes a module down to the LLVM dialect with upstream's passes, and replaces what would abort or need a library. */
#include "server/toolchains/mlir/compile/compile.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Interfaces/DataLayoutInterfaces.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>
#include <mlir/Transforms/RegionUtils.h>

#include "core/driver/compile/flags.h"
#include "server/toolchains/mlir/compile/native.h"
#include "server/toolchains/mlir/compile/support_code.h"
#include "server/toolchains/mlir/compile/upstream_ops.h"

using namespace mlir;

static llvm::cl::opt<std::string> emit_flag(COMPILE_FLAG, llvm::cl::desc("Compile, to an object, llvm-ir or a header"));
static llvm::cl::opt<std::string> cpu_flag(COMPILE_CPU_FLAG, llvm::cl::desc("The CPU to compile for"));
static llvm::cl::opt<bool> openmp_flag(COMPILE_OPENMP_FLAG, llvm::cl::desc("Compile parallel loops for OpenMP"));
static llvm::cl::opt<std::string> passes_flag(COMPILE_PASSES_FLAG, llvm::cl::desc("Passes to run before compiling"));

bool compile_is_asked() { return !emit_flag.empty(); }

/* ---- The public functions ---- */

static unsigned element_bytes(Operation *scope, Type element) {
    return llvm::PowerOf2Ceil(DataLayout::closest(scope).getTypeSize(element));
}

static std::string text_of(Type type) {
    std::string text;
    llvm::raw_string_ostream(text) << type;
    return text;
}

/* False if C has no such type. */
static bool describe_number(Operation *function, Type type, Port &port) {
    auto complex = dyn_cast<ComplexType>(type);
    Type part = complex ? complex.getElementType() : type;
    if (text_of(type) == "!llvm.ptr") {
        port.c_type = "void *";
        port.element_name = "pointer";
        port.element_bytes = 8;
        return true;
    }
    if (!part.isIntOrIndexOrFloat()) return false;
    port.element_bytes = element_bytes(function, type);
    port.element_name = complex ? "c" + std::to_string(8 * port.element_bytes) : text_of(type);
    port.is_unsigned = type.isUnsignedInteger() || type.isInteger(1);
    if (type.isInteger(1))
        port.c_type = "bool";
    else if (type.isIntOrIndex() && port.element_bytes >= 1 && port.element_bytes <= 8)
        port.c_type = (port.is_unsigned ? "uint" : "int") + std::to_string(8 * port.element_bytes) + "_t";
    else
        port.c_type = part.isF64()    ? "double"
                      : part.isF32()  ? "float"
                      : type.isF16()  ? "_Float16"
                      : type.isBF16() ? "__bf16"
                                      : "";
    if (port.c_type.empty()) return false;
    if (complex) port.c_type += " _Complex";
    return true;
}

/* C passes and gets elements in plain row order. A memref argument whose type leaves its strides open can take that. */
static bool describe_plain(Operation *function, Type type, bool is_argument, Port &port) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (isa<ComplexType>(type)) port.kind = Port::WIDE;
    if (!shaped) return describe_number(function, type, port);
    if (!shaped.hasRank() || !describe_number(function, shaped.getElementType(), port)) return false;
    if (auto vector = dyn_cast<VectorType>(type)) {
        port.kind = Port::WIDE;
        return vector.getRank() <= 1 && !vector.isScalable() && vector.getElementType().isIntOrIndexOrFloat() &&
               (vector.getElementType().isIndex() || vector.getElementTypeBitWidth() == 8 * port.element_bytes);
    }
    port.kind = Port::MEMREF;
    port.shape.assign(shaped.getShape().begin(), shaped.getShape().end());
    if (auto tensor = dyn_cast<RankedTensorType>(type)) return !tensor.getEncoding();
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref || memref.getMemorySpace()) return false;
    return memref.getLayout().isIdentity() ||
           (is_argument &&
            memref::CastOp::areCastCompatible(MemRefType::get(memref.getShape(), memref.getElementType()), type));
}

static bool describe_lowered(Operation *function, StringRef layout, ArrayRef<Type> &types, Port &port) {
    static const StringRef names[] = {LOWERED_LAYOUT_NAMES};
    const StringRef *name = llvm::find(names, layout);
    if (name == std::end(names)) return false;
    port.kind = Port::LOWERED;
    port.layout = static_cast<LoweredLayout>(name - names);
    for (; !types.empty() && types.front().isIndex(); types = types.drop_front()) port.shape.push_back(-1);
    unsigned arrays = lowered_array_count(port.layout);
    if (types.size() < arrays || (port.layout != LOWERED_DENSE && port.shape.size() != arrays - 1)) return false;
    MemRefType array;
    for (unsigned index = 0; index < arrays; index++, types = types.drop_front()) {
        array = dyn_cast<MemRefType>(types.front());
        if (!array || array != MemRefType::get({ShapedType::kDynamic}, array.getElementType())) return false;
        if (index + 1 < arrays && !array.getElementType().isIndex()) return false;
    }
    return describe_number(function, array.getElementType(), port);
}

static LogicalResult describe_side(FunctionOpInterface function, bool are_arguments, std::vector<Port> &ports) {
    ArrayRef<Type> all = are_arguments ? function.getArgumentTypes() : function.getResultTypes();
    for (ArrayRef<Type> rest = all; !rest.empty();) {
        unsigned index = all.size() - rest.size();
        auto attribute = [&](StringRef name) {
            return are_arguments ? function.getArgAttr(index, name) : function.getResultAttr(index, name);
        };
        Port port;
        auto name = dyn_cast_or_null<StringAttr>(attribute(ARGUMENT_NAME_ATTRIBUTE));
        port.name = name ? name.str() : (are_arguments ? "arg" : "result") + std::to_string(ports.size());
        if (auto changed = dyn_cast_or_null<IntegerAttr>(attribute(CHANGED_ARGUMENT_ATTRIBUTE));
            changed && !are_arguments)
            port.changed_argument = static_cast<int>(changed.getValue().getLimitedValue(INT32_MAX));
        if (auto layout = dyn_cast_or_null<StringAttr>(attribute(LAYOUT_ATTRIBUTE))) {
            if (!describe_lowered(function, layout, rest, port))
                return emitError(function.getLoc(),
                                 "the function's type does not match its '" LAYOUT_ATTRIBUTE "' attributes");
        } else if (describe_plain(function, rest.front(), are_arguments, port)) {
            rest = rest.drop_front();
        } else {
            return emitError(function.getLoc(), "@")
                   << function.getName() << " is public, and C has no counterpart of " << rest.front()
                   << "; make it private, and call it from a function of numbers, ranked tensors or plain memrefs";
        }
        ports.push_back(port);
    }
    return success();
}

static LogicalResult describe_functions(ModuleOp module, std::vector<PublicFunction> &functions) {
    for (auto function : module.getOps<FunctionOpInterface>()) {
        Attribute linkage = function->getAttr("linkage");
        std::string written;
        if (linkage) llvm::raw_string_ostream(written) << linkage;
        if (function.isExternal() || !function.isPublic() || (linkage && written != "#llvm.linkage<external>"))
            continue;
        PublicFunction &described = functions.emplace_back(PublicFunction{function.getName().str()});
        if (failed(describe_side(function, true, described.arguments)) ||
            failed(describe_side(function, false, described.results)))
            return failure();
        for (const Port &result : described.results) {
            if (result.changed_argument < 0) continue;
            size_t index = static_cast<size_t>(result.changed_argument);
            if (index >= described.arguments.size() || result.kind != Port::LOWERED ||
                described.arguments[index].layout != result.layout || result.layout == LOWERED_DENSE)
                return emitError(function.getLoc(),
                                 "'" CHANGED_ARGUMENT_ATTRIBUTE "' names no argument of that layout");
            described.arguments[index].is_changed = true;
        }
    }
    if (functions.empty()) return emitError(module.getLoc(), "the module has no public function to compile");
    return success();
}

/* ---- Rewrites of our own ---- */

static func::FuncOp declared(ModuleOp module, SymbolTable &symbols, StringRef name, TypeRange inputs,
                             TypeRange results) {
    FunctionType type = FunctionType::get(module.getContext(), inputs, results);
    auto function = symbols.lookup<func::FuncOp>(name);
    if (function && function.isExternal() && function.getFunctionType() == type) return function;
    if (Operation *other = symbols.lookup(name)) /* the C library's name comes first */
        (void)symbols.rename(other, ("sinter.own." + name).str());
    function = func::FuncOp::create(module.getLoc(), name, type);
    function.setPrivate();
    symbols.insert(function);
    return function;
}

namespace {

struct Rewriting {
    ModuleOp module;
    SymbolTable symbols;
    OpBuilder builder;
    Location location;

    explicit Rewriting(ModuleOp module)
        : module(module), symbols(module), builder(module.getContext()), location(module.getLoc()) {}

    template <typename Op> void each(llvm::function_ref<void(Op)> rewrite) {
        SmallVector<Op> ops;
        module.walk([&](Op op) { ops.push_back(op); });
        for (Op op : ops) {
            builder.setInsertionPoint(op);
            location = op->getLoc();
            rewrite(op);
        }
    }
    Value index(int64_t value) { return arith::ConstantIndexOp::create(builder, location, value); }
    func::CallOp call(StringRef name, ValueRange arguments, TypeRange results) {
        return func::CallOp::create(builder, location, declared(module, symbols, name, arguments.getTypes(), results),
                                    arguments);
    }
    Value generic(StringRef name, Value operand, Type type) {
        return builder.create(location, builder.getStringAttr(name), operand, type)->getResult(0);
    }
};

} // namespace

/* An allocation's size in bytes must not wrap. */
static void check_allocation(Rewriting &edit, memref::AllocOp op) {
    if (op.getDynamicSizes().empty()) return;
    OpBuilder &builder = edit.builder;
    auto real = [&](double value) -> Value {
        return arith::ConstantOp::create(builder, edit.location, builder.getF64FloatAttr(value));
    };
    double fixed = 1;
    MemRefType type = op.getType();
    for (int64_t size : type.getShape()) fixed *= ShapedType::isDynamic(size) ? 1 : static_cast<double>(size);
    Value count = real(fixed);
    for (Value size : op.getDynamicSizes()) {
        Value whole = edit.generic("arith.index_cast", size, builder.getI64Type());
        count =
            arith::MulFOp::create(builder, edit.location, count, edit.generic("arith.uitofp", whole, count.getType()));
    }
    Value fits = arith::CmpFOp::create(builder, edit.location, arith::CmpFPredicate::OLE, count, real(0x1p48));
    cf::AssertOp::create(builder, edit.location, fits, "")
        ->setAttr(FAILURE_ATTRIBUTE, builder.getI64IntegerAttr(FAILURE_MEMORY));
}

/* Upstream calls its runtime library for a copy that is not contiguous. */
static void copy_by_loops(Rewriting &edit, memref::CopyOp op) {
    auto source = dyn_cast<MemRefType>(op.getSource().getType()),
         target = dyn_cast<MemRefType>(op.getTarget().getType());
    if (!source || !target) return;
    if (source.getLayout().isIdentity() && target.getLayout().isIdentity() && source.getRank() <= 1) return;
    SmallVector<Value> zeros(source.getRank(), edit.index(0)), ones(source.getRank(), edit.index(1)), sizes;
    for (int64_t index = 0; index < source.getRank(); index++)
        sizes.push_back(memref::DimOp::create(edit.builder, edit.location, op.getSource(), index));
    scf::buildLoopNest(
        edit.builder, edit.location, zeros, sizes, ones, [&](OpBuilder &inside, Location location, ValueRange at) {
            memref::StoreOp::create(inside, location, memref::LoadOp::create(inside, location, op.getSource(), at),
                                    op.getTarget(), at);
        });
    op.erase();
}

/* Upstream always copies, where realloc can move pages. */
static void reallocate_in_place(Rewriting &edit, memref::ReallocOp op) {
    if (!op.getDynamicResultSize() || op.getAlignment() || op.getSource().getType() != op.getType()) return;
    Type element = op.getType().getElementType();
    if (isa<VectorType>(element)) return;
    op.replaceAllUsesWith(edit.call(RESIZE_FUNCTION "." + text_of(element),
                                    {op.getSource(), op.getDynamicResultSize(), edit.index(element_bytes(op, element))},
                                    op.getType())
                              .getResult(0));
    op.erase();
}

/* Upstream's expansions of these lose digits or overflow, and its calls pass a complex<f32> as C does not. */
static void call_complex_function(Rewriting &edit, Operation *op) {
    StringRef name = op->getName().getStringRef();
    if (!name.consume_front("complex.") ||
        !llvm::is_contained({"abs", "exp", "log", "sqrt", "sin", "cos", "pow"}, name))
        return;
    Type part = cast<ComplexType>(op->getOperand(0).getType()).getElementType(), real = edit.builder.getF64Type();
    Value result;
    if (part == real) {
        result = edit.call(("c" + name).str(), op->getOperands(), op->getResultTypes()).getResult(0);
    } else if (name == "abs" && part.isF32()) {
        auto widened = [&](StringRef take) {
            return edit.generic("arith.extf", edit.generic(take, op->getOperand(0), part), real);
        };
        result =
            edit.generic("arith.truncf",
                         edit.call("hypot", {widened("complex.re"), widened("complex.im")}, real).getResult(0), part);
    } else {
        return;
    }
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
}

/* Upstream makes it exp(x) - 1, which near 0 has no right digit. */
static void call_expm1(Rewriting &edit, Operation *op) {
    if (op->getName().getStringRef() != "math.expm1") return;
    Type type = op->getResult(0).getType();
    if (!type.isF32() && !type.isF64()) return;
    op->replaceAllUsesWith(edit.call(type.isF32() ? "expm1f" : "expm1", op->getOperands(), type));
    op->erase();
}

/* A reduction would round differently on each count of threads, and allocations and calls belong to one frame. */
static bool can_share(scf::ParallelOp loop) {
    if (loop.getNumResults() || !loop->getParentOfType<func::FuncOp>() ||
        loop->getParentOfType<func::FuncOp>().getName().starts_with(PARALLEL_PREFIX))
        return false;
    return !loop.walk([](Operation *op) {
                    return isa<CallOpInterface, memref::AllocOp, memref::DeallocOp, memref::ReallocOp>(op) ||
                                   op->getName().getStringRef() == "vector.print"
                               ? WalkResult::interrupt()
                               : WalkResult::advance();
                })
                .wasInterrupted();
}

/* Moves the loop to a function that runs a range of its first dimension. */
static void outline(Rewriting &edit, scf::ParallelOp loop) {
    OpBuilder &builder = edit.builder;
    Location location = loop.getLoc();
    llvm::SetVector<Value> used(loop->operand_begin(), loop->operand_end());
    getUsedValuesDefinedAbove(loop.getRegion(), used);
    builder.setInsertionPoint(loop);
    Value zero = edit.index(0),
          span = arith::SubIOp::create(builder, location, loop.getUpperBound()[0], loop.getLowerBound()[0]);
    span = arith::MaxSIOp::create(builder, location, span, zero);
    SmallVector<Value> arguments = {zero, arith::CeilDivUIOp::create(builder, location, span, loop.getStep()[0])};
    auto is_constant = [](Value value) { return value.getDefiningOp<arith::ConstantOp>() != nullptr; };
    llvm::append_range(arguments, llvm::make_filter_range(used, std::not_fn(is_constant)));
    auto function = func::FuncOp::create(location, PARALLEL_PREFIX "loop",
                                         builder.getFunctionType(ValueRange(arguments).getTypes(), {}));
    function.setPrivate();
    edit.symbols.insert(function);
    func::CallOp::create(builder, location, function, arguments);

    Block *entry = function.addEntryBlock();
    builder.setInsertionPointToEnd(entry);
    IRMapping mapping;
    mapping.map(ArrayRef(arguments).drop_front(2), entry->getArguments().drop_front(2));
    for (Value value : llvm::make_filter_range(used, is_constant)) builder.clone(*value.getDefiningOp(), mapping);
    auto counter_at = [&](unsigned argument) -> Value {
        Value distance =
            arith::MulIOp::create(builder, location, entry->getArgument(argument), mapping.lookup(loop.getStep()[0]));
        return arith::AddIOp::create(builder, location, mapping.lookup(loop.getLowerBound()[0]), distance);
    };
    Value first = counter_at(0), last = counter_at(1);
    auto part = cast<scf::ParallelOp>(builder.clone(*loop, mapping));
    part.getLowerBoundMutable()[0].set(first);
    part.getUpperBoundMutable()[0].set(last);
    func::ReturnOp::create(builder, location);
    loop.erase();
}

static void outline_parallel_loops(Rewriting &edit) {
    SmallVector<scf::ParallelOp> loops;
    edit.module.walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
        if (!can_share(loop)) return WalkResult::advance();
        loops.push_back(loop);
        return WalkResult::skip();
    });
    for (scf::ParallelOp loop : loops) outline(edit, loop);
}

static void return_status(Rewriting &edit, cf::AssertOp op) {
    auto given = op->getAttrOfType<IntegerAttr>(FAILURE_ATTRIBUTE);
    uint64_t status = given && !given.getValue().isZero() ? given.getValue().getLimitedValue(INT32_MAX)
                      : op.getMsg().contains("out-of-bounds") || op.getMsg().contains("out of bounds")
                          ? uint64_t{FAILURE_INDEX}
                          : uint64_t{FAILURE_SHAPE};
    edit.call(
        REQUIRE_FUNCTION,
        {op.getArg(), arith::ConstantIntOp::create(edit.builder, edit.location, static_cast<int64_t>(status), 32)}, {});
    op.erase();
}

/* ---- The way down ---- */

static LogicalResult run_pipeline(ModuleOp module, const std::string &pipeline) {
    PassManager passes(module.getContext(), ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
    return failure(failed(parsePassPipeline(pipeline, passes, llvm::errs())) || failed(passes.run(module)));
}

namespace {

struct Contents {
    bool has_tensors = false, has_sparse_tensors = false, has_tosa = false;
    bool is_checked = false; /* by graphblas-lower, whose own loops need no checks */
};

} // namespace

static Contents survey(ModuleOp module) {
    Contents contents;
    auto note = [&](TypeRange types) {
        for (Type type : types) {
            auto tensor = dyn_cast<RankedTensorType>(type);
            contents.has_tensors |= isa<TensorType>(type);
            contents.has_sparse_tensors |= tensor && tensor.getEncoding();
        }
    };
    module.walk([&](Operation *op) {
        note(op->getResultTypes());
        if (auto function = dyn_cast<FunctionOpInterface>(op)) note(function.getArgumentTypes());
        contents.has_tosa |= op->getName().getDialectNamespace() == "tosa";
        contents.is_checked |= isa<cf::AssertOp>(op) && op->hasAttr(FAILURE_ATTRIBUTE);
    });
    return contents;
}

static LogicalResult convert_to_linalg(ModuleOp module, const Contents &contents) {
    std::string pipeline =
        !contents.has_tosa ? ""
                           : "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,tosa-to-scf),";
    return run_pipeline(module, pipeline + "convert-shape-to-std,func.func(convert-shape-constraints),"
                                           "convert-elementwise-to-linalg,convert-tensor-to-linalg");
}

/* Sets `sweeps` if upstream cannot place the frees, as in a loop of branches. */
static LogicalResult bufferize(OwningOpRef<ModuleOp> &module, const Contents &contents, bool &sweeps) {
    Builder builder(module->getContext());
    module->walk([&](Operation *op) {
        if (isa<memref::AllocOp, memref::DeallocOp>(op))
            op->setAttr("bufferization.manual_deallocation", builder.getUnitAttr());
        auto function = dyn_cast<func::FuncOp>(op);
        for (unsigned index = 0; function && function.isPublic() && index < function.getNumArguments(); index++)
            if (isa<TensorType>(function.getArgumentTypes()[index]))
                function.setArgAttr(index, "bufferization.writable", builder.getBoolAttr(false));
    });
    std::string pipeline =
        contents.has_sparse_tensors
            ? "linalg-generalize-named-ops,sparsification-and-bufferization,sparse-storage-specifier-to-llvm"
            : "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
              "function-boundary-type-conversion=identity-layout-map}";
    if (failed(run_pipeline(*module, pipeline))) return failure();
    sweeps = contents.has_sparse_tensors;
    if (sweeps) return success();
    OwningOpRef<ModuleOp> freed = module->clone();
    ScopedDiagnosticHandler silence(module->getContext(), [](Diagnostic &) { return success(); });
    sweeps = failed(run_pipeline(*freed, "buffer-deallocation-pipeline"));
    if (!sweeps) module = std::move(freed);
    return success();
}

static LogicalResult lower(OwningOpRef<ModuleOp> &module, const std::vector<PublicFunction> &functions, bool &sweeps) {
    Contents contents = survey(*module);
    SymbolTable symbols(*module);
    for (const PublicFunction &function : functions)
        if (failed(symbols.rename(symbols.lookup(function.name), inner_name(function))))
            return emitError(module->getLoc(), "@") << function.name << " is used in a way that hides it from renaming";
    module->walk([](Operation *op) {
        op->removeDiscardableAttr("llvm.emit_c_interface");
        if (isa<cf::AssertOp>(op) && !op->hasAttr(FAILURE_ATTRIBUTE))
            op->setAttr(FAILURE_ATTRIBUTE, Builder(op->getContext()).getI64IntegerAttr(FAILURE_ASSERTION));
    });
    decompose_operations(*module);
    if (contents.has_tensors && failed(convert_to_linalg(*module, contents))) return failure();
    if (!contents.is_checked) check_shapes(*module);
    if (contents.has_tensors && failed(bufferize(module, contents, sweeps))) return failure();
    if (contents.is_checked) {
        Rewriting edit(*module);
        edit.each<memref::ReallocOp>([&](auto op) { reallocate_in_place(edit, op); });
    }
    std::string to_loops =
        contents.is_checked ? "" : "func.func(lower-affine),generate-runtime-verification{verbose-level=0},";
    to_loops += openmp_flag ? "convert-linalg-to-parallel-loops," : "convert-linalg-to-loops,";
    to_loops += "convert-bufferization-to-memref,expand-realloc,scf-forall-to-parallel,"
                "func.func(lower-vector-mask,lower-vector-multi-reduction)";
    if (failed(run_pipeline(*module, to_loops))) return failure();
    if (!contents.is_checked) mark_checked_accesses(*module);
    if (failed(run_pipeline(*module, "convert-vector-to-scf,lower-affine"))) return failure();

    Rewriting edit(*module);
    if (!contents.is_checked) {
        edit.each<memref::AllocOp>([&](auto op) { check_allocation(edit, op); });
        check_vector_accesses(*module);
        replace_expansions(*module);
    }
    edit.each<memref::CopyOp>([&](auto op) { copy_by_loops(edit, op); });
    if (openmp_flag) outline_parallel_loops(edit);
    edit.each<Operation *>([&](auto op) { call_complex_function(edit, op); });
    edit.each<Operation *>([&](auto op) { call_expm1(edit, op); });
    edit.each<cf::AssertOp>([&](auto op) { return_status(edit, op); });
    return run_pipeline(*module,
                        "convert-complex-to-standard,convert-math-to-funcs,"
                        "convert-math-to-llvm{approximate-log1p=false},convert-math-to-libm,memref-expand,"
                        "expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,"
                        "finalize-memref-to-llvm{use-generic-functions},convert-func-to-llvm,convert-to-llvm,"
                        "reconcile-unrealized-casts");
}

static bool check_all_lowered(ModuleOp module) {
    Operation *left = nullptr;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
        bool is_cast = left && isa<UnrealizedConversionCastOp>(left);
        if (op != module && op->getName().getDialectNamespace() != "llvm" && (!left || is_cast)) left = op;
    });
    if (left)
        emitError(left->getLoc(), "'") << left->getName()
                                       << "' cannot be compiled: no pass here lowers it to LLVM; name one in `passes`";
    return !left;
}

int compile_module(llvm::raw_ostream &output, std::unique_ptr<llvm::MemoryBuffer> input, DialectRegistry &registry) {
    static const StringRef emit_names[] = {EMIT_NAMES};
    std::shared_ptr<llvm::TargetMachine> target = create_target(cpu_flag);
    if (!target) {
        llvm::errs() << "error: LLVM has no 64-bit CPU called '" << cpu_flag
                     << "' for this architecture; `llc -mcpu=help` lists them\n";
        return EXIT_BAD_COMPILE_FLAG;
    }
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.printOpOnDiagnostic(false);
    registerBuiltinDialectTranslation(context);
    registerLLVMDialectTranslation(context);
    context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect, memref::MemRefDialect,
                        scf::SCFDialect>();
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(std::move(input), llvm::SMLoc());
    SourceMgrDiagnosticHandler diagnostics(*sources, &context, llvm::errs());
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
    if (!module) return EXIT_FAILURE;

    PassManager given(&context, ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
    if (failed(parsePassPipeline(passes_flag, given, llvm::errs()))) return EXIT_BAD_COMPILE_FLAG;
    std::vector<PublicFunction> functions;
    if (failed(given.run(*module)) || failed(describe_functions(*module, functions))) return EXIT_FAILURE;
    if (emit_flag == emit_names[EMIT_HEADER]) {
        output << c_header(functions);
        return EXIT_SUCCESS;
    }
    bool sweeps = false;
    if (failed(lower(module, functions, sweeps)) || !check_all_lowered(*module)) return EXIT_FAILURE;
    llvm::LLVMContext llvm_context;
    std::unique_ptr<llvm::Module> translated = translateModuleToLLVMIR(*module, llvm_context, "sinter");
    if (!translated) return EXIT_FAILURE;
    std::string problem =
        write_native(*translated, *target, {functions, sweeps, emit_flag == emit_names[EMIT_LLVM_IR]}, output);
    if (!problem.empty()) emitError(module->getLoc(), problem);
    return problem.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}
