/* Under --sinter-guard-rewrites, the rewrites of upstream's that can change a result apply only where they are sound.
 * docs/reference/optimizer.md lists them. A guard decides, and leaves the work to upstream's own code, so that all
 * else stays as upstream prints it. */
#pragma once

#include <mlir/IR/PatternMatch.h>
#include <mlir/Pass/PassManager.h>

/* Upstream's pattern, on the op being visited. */
struct UpstreamPattern {
    const mlir::RewritePattern &pattern;
    mlir::Operation *op;
    mlir::PatternRewriter &rewriter;

    mlir::LogicalResult apply_if(bool is_sound) const {
        return is_sound ? pattern.matchAndRewrite(op, rewriter) : mlir::failure();
    }
    /* Then gives `repair` the last op of this name that the pattern made, if any. `op` is gone by then. */
    mlir::LogicalResult apply_and_repair(llvm::StringRef name,
                                         llvm::function_ref<void(mlir::Operation *)> repair) const;
};

/* Upstream's fold hook, on the op being folded. */
struct UpstreamFold {
    mlir::OperationName::Impl &model;
    mlir::Operation *op;
    llvm::ArrayRef<mlir::Attribute> constants;
    llvm::SmallVectorImpl<mlir::OpFoldResult> &results;

    mlir::LogicalResult apply_to(llvm::ArrayRef<mlir::Attribute> operands) const {
        return model.foldHook(op, operands, results);
    }
    mlir::LogicalResult apply_if(bool is_sound) const { return is_sound ? apply_to(constants) : mlir::failure(); }
};

/* Each row has one of the patterns that the op registers and its guard, or a guard of its fold or its parser. */
struct RewriteGuard {
    llvm::StringRef operation, pattern_name;
    mlir::LogicalResult (*pattern)(const UpstreamPattern &);
    mlir::LogicalResult (*fold)(const UpstreamFold &);
    mlir::OperationName::ParseAssemblyFn (*parser)(mlir::OperationName::ParseAssemblyFn upstream);
};
extern const llvm::ArrayRef<RewriteGuard> rewrite_guards;

/* While the outermost one lives, the guards know whether its module writes to or releases sparse tensors. */
struct SparseSurvey {
    explicit SparseSurvey(mlir::Operation *module);
    ~SparseSurvey();
};

bool guards_are_on();
void guard_affine_hoisting(mlir::PassManager &passes);
void guard_clamp_expansion(mlir::PassManager &passes);
/* Upstream's parser of cf.switch, but refusing a case that does not fit the flag. */
mlir::OperationName::ParseAssemblyFn guard_switch_parser(mlir::OperationName::ParseAssemblyFn upstream);
/* The definition that libMLIR has of a function that this program defines too. Ends the program if there is none. */
void *upstream_function(const char *symbol);

inline bool is_named(mlir::Operation *op, llvm::StringRef name) { return op && op->getName().getStringRef() == name; }
/* Whether it is an integer constant, each of whose lanes passes the test. */
bool every_lane(mlir::Value value, llvm::function_ref<bool(const llvm::APInt &)> test);
/* Whether it could change what a load sees. */
bool may_write(mlir::Operation *op);
/* Whether it is a sparse tensor, in a module that may write through a view of one. */
bool may_be_written(mlir::Value tensor);
bool reads_written_tensor(mlir::Operation *op);
/* Whether it makes or reads a sparse tensor that may change, so that no pass may merge it with another op or move it.
 */
bool is_pinned(mlir::Operation *op);
