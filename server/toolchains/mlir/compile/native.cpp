#include "server/toolchains/mlir/compile/native.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <mlir/ExecutionEngine/OptUtils.h>

#include "server/toolchains/mlir/compile/support_code.h"

using namespace llvm;

static_assert(FAILURE_MEMORY == 2, "the support code has this number");

std::shared_ptr<TargetMachine> create_target(const std::string &cpu) {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    Triple triple(sys::getProcessTriple());
    std::string error, name = !cpu.empty() ? cpu : triple.isX86() ? "x86-64" : "generic";
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    if (!target) return nullptr;
    using Subtarget = std::unique_ptr<MCSubtargetInfo>;
    if (!Subtarget(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(name)) return nullptr;
    if (triple.isX86() && !Subtarget(target->createMCSubtargetInfo(triple, name, ""))->checkFeatures("+64bit"))
        return nullptr;
    TargetOptions options;
    options.AllowFPOpFusion = FPOpFusion::Strict; /* a result must not depend on the CPU */
    return std::shared_ptr<TargetMachine>(target->createTargetMachine(triple, name, "", options, Reloc::PIC_));
}

namespace {

/* Writes the C function around a public one. MLIR passes a memref as its block, its data, an offset, its sizes and its
 * strides, and returns it as a struct of the same. */
class Wrapper {
  public:
    Wrapper(Module &module, const PublicFunction &function)
        : module(module), function(function), inner(module.getFunction(inner_name(function))),
          builder(module.getContext()) {}

    void write(bool sweeps) {
        declare();
        LLVMContext &context = module.getContext();
        builder.SetInsertPoint(BasicBlock::Create(context, "", outer));
        AllocaInst *frame = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), FRAME_BYTES));
        frame->setAlignment(Align(16));
        support("enter", {frame});
        CallInst *jumped = builder.CreateCall(module.getFunction("_setjmp"), {frame});
        jumped->setCanReturnTwice();
        BasicBlock *run = BasicBlock::Create(context, "run", outer), *done = BasicBlock::Create(context, "done", outer);
        builder.CreateCondBr(builder.CreateIsNull(jumped), run, done);

        builder.SetInsertPoint(run);
        for (size_t index = 0; index < function.arguments.size(); index++)
            pass(function.arguments[index], outer->getArg(index));
        inner->addFnAttr(Attribute::NoInline); /* code that shares a function with setjmp is optimized less */
        inner->removeFnAttr(Attribute::AlwaysInline);
        give_results(builder.CreateCall(inner, passed));
        builder.CreateBr(done);
        builder.SetInsertPoint(done);
        builder.CreateRet(support("leave", {frame, builder.getInt1(sweeps)}));
    }

  private:
    Module &module;
    const PublicFunction &function;
    Function *inner, *outer = nullptr;
    IRBuilder<> builder;
    SmallVector<Value *> passed, returned;

    Value *support(StringRef name, ArrayRef<Value *> arguments) {
        return builder.CreateCall(module.getFunction(("sinter.support." + name).str()), arguments);
    }
    void require_shape(Value *holds) { support("require", {holds, builder.getInt32(FAILURE_SHAPE)}); }
    Value *field(Value *tensor, size_t index) {
        return builder.CreateConstGEP1_64(builder.getInt64Ty(), tensor, index);
    }

    static size_t inner_count(const Port &port, size_t values_of_a_row) {
        size_t rank = port.shape.size();
        if (port.kind == Port::LOWERED) return rank + lowered_array_count(port.layout) * values_of_a_row;
        return port.kind == Port::MEMREF ? 3 + 2 * rank : 1;
    }

    Type *c_type(const Port &port, Type *type) {
        return type->isIntegerTy() ? builder.getIntNTy(8 * port.element_bytes) : type;
    }

    void declare() {
        SmallVector<Type *> types;
        size_t next = 0;
        for (const Port &port : function.arguments) {
            types.push_back(port.kind == Port::NUMBER ? c_type(port, inner->getArg(next)->getType())
                                                      : builder.getPtrTy());
            next += inner_count(port, 5);
        }
        for (const Port &port : function.results)
            if (port.changed_argument < 0) types.push_back(builder.getPtrTy());
        outer = Function::Create(FunctionType::get(builder.getInt32Ty(), types, false), GlobalValue::ExternalLinkage,
                                 function.name, module);
    }

    void pass_memref(Value *data, ArrayRef<Value *> sizes) {
        passed.append({data, data, builder.getInt64(0)});
        passed.append(sizes.begin(), sizes.end());
        size_t first = passed.size();
        passed.resize(first + sizes.size());
        Value *stride = builder.getInt64(1);
        for (size_t index = sizes.size(); index-- > 0; stride = builder.CreateMul(stride, sizes[index]))
            passed[first + index] = stride;
    }

    void pass(const Port &port, Value *given) {
        Type *wanted = inner->getArg(passed.size())->getType();
        if (!port.is_tensor()) {
            passed.push_back(port.kind == Port::WIDE ? builder.CreateAlignedLoad(wanted, given, Align(1))
                             : wanted->isIntegerTy() ? builder.CreateTrunc(given, wanted)
                                                     : given);
            return;
        }
        SmallVector<Value *> sizes;
        Value *count = builder.getInt64(1);
        for (size_t index = 0; index < port.first_array_field(); index++) {
            Value *size = sizes.emplace_back(builder.CreateLoad(builder.getInt64Ty(), field(given, index)));
            bool is_known = index < port.shape.size() && port.shape[index] >= 0;
            require_shape(is_known ? builder.CreateICmpEQ(size, builder.getInt64(port.shape[index]))
                                   : builder.CreateIsNotNeg(size));
            count = index < port.shape.size() ? builder.CreateMul(count, size) : size;
        }
        unsigned arrays = lowered_array_count(port.layout);
        if (port.kind == Port::LOWERED) passed.append(sizes.begin(), sizes.begin() + port.shape.size());
        for (unsigned index = 0; index < arrays; index++) {
            Value *data = builder.CreateLoad(builder.getPtrTy(), field(given, port.first_array_field() + index));
            if (port.kind == Port::MEMREF)
                pass_memref(data, sizes);
            else if (arrays == 3 && index == 0)
                pass_memref(data, builder.CreateAdd(sizes[port.layout == LOWERED_CSC], builder.getInt64(1)));
            else
                pass_memref(data, count);
        }
    }

    /* Nothing is stored until all the steps that can fail are done. */
    void give_results(CallInst *call) {
        size_t count = 0;
        for (const Port &port : function.results) count += port.kind == Port::LOWERED ? inner_count(port, 1) : 1;
        for (unsigned index = 0; index < count; index++)
            returned.push_back(count == 1 ? call : builder.CreateExtractValue(call, index));

        SmallVector<std::pair<Value *, Value *>> stores;
        SmallVector<Value *> blocks, given_away;
        size_t next = 0, next_pointer = function.arguments.size();
        for (const Port &port : function.results) {
            Value *target = outer->getArg(port.changed_argument < 0 ? next_pointer++ : port.changed_argument);
            if (!port.is_tensor()) {
                Value *value = returned[next++];
                bool is_integer = value->getType()->isIntegerTy();
                stores.emplace_back(
                    is_integer ? builder.CreateIntCast(value, c_type(port, value->getType()), !port.is_unsigned)
                               : value,
                    target);
                continue;
            }
            unsigned rank = port.shape.size(), arrays = lowered_array_count(port.layout);
            Value *length = builder.getInt64(1);
            for (unsigned index = 0; index < rank; index++) {
                Value *size = port.kind == Port::LOWERED ? returned[next++]
                                                         : builder.CreateExtractValue(returned[next], {3, index});
                stores.emplace_back(size, field(target, index));
                length = builder.CreateMul(length, size);
            }
            for (unsigned index = 0; index < arrays; index++) {
                Value *memref = returned[next++], *data = builder.CreateExtractValue(memref, 1);
                if (port.kind == Port::LOWERED) length = builder.CreateExtractValue(memref, {3, 0});
                Value *bytes = builder.CreateMul(length, builder.getInt64(index + 1 < arrays ? 8 : port.element_bytes));
                Value *is_taken = builder.getFalse();
                for (Value *earlier : given_away)
                    is_taken = builder.CreateOr(is_taken, builder.CreateICmpEQ(earlier, data));
                given_away.push_back(support("own", {data, bytes, is_taken}));
                blocks.push_back(builder.CreateExtractValue(memref, 0));
                stores.emplace_back(given_away.back(), field(target, port.first_array_field() + index));
            }
            if (port.layout != LOWERED_DENSE) stores.emplace_back(length, field(target, rank));
        }
        for (auto [value, target] : stores) builder.CreateAlignedStore(value, target, Align(1));
        for (Value *block : given_away) support("forget", {block});
        for (Value *block : blocks) support("free_if_listed", {block});
    }
};

} // namespace

/* Its one call becomes a call of run_parallel, with the other arguments in a struct. */
static void share_among_threads(Module &module, Function &loop) {
    auto *call = cast<CallInst>(loop.user_back());
    IRBuilder<> builder(&*call->getFunction()->getEntryBlock().begin());
    auto *type = StructType::get(module.getContext(), loop.getFunctionType()->params().drop_front(2));
    Value *captured = builder.CreateAlloca(type);
    Type *size = builder.getInt64Ty();
    Function *share = Function::Create(FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), size, size}, false),
                                       GlobalValue::InternalLinkage, "sinter.share", module);
    builder.SetInsertPoint(call);
    IRBuilder<> inside(BasicBlock::Create(module.getContext(), "", share));
    SmallVector<Value *> arguments = {share->getArg(1), share->getArg(2)};
    for (unsigned index = 0; index < type->getNumElements(); index++) {
        builder.CreateStore(call->getArgOperand(index + 2), builder.CreateStructGEP(type, captured, index));
        arguments.push_back(
            inside.CreateLoad(type->getElementType(index), inside.CreateStructGEP(type, share->getArg(0), index)));
    }
    inside.CreateCall(&loop, arguments);
    inside.CreateRetVoid();
    builder.CreateCall(module.getFunction("sinter.support.run_parallel"), {share, captured, call->getArgOperand(1)});
    call->eraseFromParent();
}

static std::string add_support(Module &module) {
    SMDiagnostic problem;
    std::unique_ptr<Module> support = parseAssemblyString(support_code, problem, module.getContext());
    if (!support) report_fatal_error("the support code does not parse: " + problem.getMessage());
    support->setDataLayout(module.getDataLayout());
    support->setTargetTriple(module.getTargetTriple());
    /* What the program defines under one of these names is its own affair. */
    for (GlobalValue &value : support->global_values()) {
        GlobalValue *own = module.getNamedValue(value.getName());
        if (own && !own->isDeclaration()) own->setName("sinter.own." + value.getName());
    }
    std::vector<Function *> loops, resizers;
    if (Linker::linkModules(module, std::move(support))) return "the module clashes with the code that is added to it";
    for (Function &function : module) {
        if (function.getName().starts_with(RESIZE_FUNCTION ".")) resizers.push_back(&function);
        if (function.getName().starts_with(PARALLEL_PREFIX) && function.hasOneUse()) loops.push_back(&function);
    }
    Function *resize = module.getFunction(RESIZE_FUNCTION);
    for (Function *typed : resizers) typed->replaceAllUsesWith(resize);
    for (Function *loop : loops) share_among_threads(module, *loop);
    return "";
}

std::string write_native(Module &module, TargetMachine &target, const NativeJob &job, raw_ostream &output) {
    module.setDataLayout(target.createDataLayout());
    module.setTargetTriple(target.getTargetTriple());
    module.setPICLevel(PICLevel::BigPIC);
    std::string problem = add_support(module);
    if (!problem.empty()) return problem;
    for (GlobalObject &object : module.global_objects())
        if (!object.isDeclaration() && !object.getName().starts_with("llvm.")) {
            object.setLinkage(GlobalValue::InternalLinkage);
            object.setComdat(nullptr);
        }
    for (const PublicFunction &function : job.functions) {
        GlobalValue *other = module.getNamedValue(function.name);
        if (other && !other->isDeclaration()) other->setName("sinter.own." + function.name);
        if (module.getNamedValue(function.name) ||
            is_contained({"memcpy", "memmove", "memset"}, StringRef(function.name)))
            return "@" + function.name + " has the name of a C function that the object calls";
        Wrapper(module, function).write(job.sweeps);
    }
    for (Function &function : module)
        if (!function.isDeclaration()) {
            function.addFnAttr("target-cpu", target.getTargetCPU());
            function.setUWTableKind(UWTableKind::Default);
        }
    raw_string_ostream complaints(problem);
    if (verifyModule(module, &complaints)) return "LLVM refuses the module: " + problem;
    if (Error error = mlir::makeOptimizingTransformer(2, 0, &target)(&module)) return toString(std::move(error));
    if (job.emits_text) {
        module.print(output, nullptr);
        return "";
    }
    buffer_ostream seekable(output);
    legacy::PassManager passes;
    if (target.addPassesToEmitFile(passes, seekable, nullptr, CodeGenFileType::ObjectFile))
        return "LLVM cannot write an object for this target";
    passes.run(module);
    return "";
}
