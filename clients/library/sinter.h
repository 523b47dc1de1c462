/* libsinter: sinterd's optimizer, tensor files, sparse products and expressions, in your own process.
 *
 * Build with `pkg-config --cflags --libs sinter`. What is declared here keeps working in every libsinter.so.0.
 *
 * A context and its readers belong to one thread at a time; separate contexts share nothing. A tensor may be an operand
 * in several contexts at once, and any thread may free it. The library never prints or exits. A context works in a
 * child of fork, and with fewer threads if the system refuses some. An `options` argument is NULL, or a list of
 * "name=value" strings that ends in NULL. */
#ifndef SINTER_H
#define SINTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Later releases may add failures: treat any that you do not know as one. */
typedef enum SinterStatus {
    SINTER_OK = 0,
    SINTER_END = 1,        /* no more elements; not a failure */
    SINTER_BAD_OPTION = 2, /* an unknown option, pass, step or format */
    SINTER_BAD_INPUT = 3,  /* bad IR, a bad file, or shapes that do not fit */
    SINTER_TOO_LARGE = 4,  /* past the memory limit, another limit, or what the system gives */
    SINTER_FILE_ERROR = 5,
    SINTER_INTERNAL_ERROR = 6,
    SINTER_CANCELLED = 7
} SinterStatus;

/* Such as "0.2.0". */
const char *sinter_version(void);

/* ---- Contexts ---- */

typedef struct SinterContext SinterContext;

/* 0 stands for all cores, and for no limit on the bytes that the context holds. NULL without memory. */
SinterContext *sinter_context_create(unsigned threads, size_t memory_limit);
/* Free its tensors and close its readers first. Like them, it may be NULL. */
void sinter_context_free(SinterContext *context);
/* The errors and notes of the last call that gave a status, as a compiler prints them. Valid until the next. */
const char *sinter_messages(SinterContext *context);

typedef struct SinterDiagnostic {
    const char *severity; /* "error", "warning", "remark" or "note" */
    const char *message;
    const char *rendered;  /* as a compiler prints it */
    const char *file;      /* or an operand's name; empty if there is none */
    uint64_t line, column; /* from 1; 0 if there is none */
} SinterDiagnostic;

/* The same one by one, but for those of sinter_optimize's passes; each is valid until the next. SINTER_END if
 * `index` is past the last. */
SinterStatus sinter_diagnostic(SinterContext *context, size_t index, SinterDiagnostic *diagnostic);

/* These three are for any thread, while a call is under way or not, and the first for a signal handler too. */

/* While `is_cancelled` is not 0, calls end with SINTER_CANCELLED within a few milliseconds. */
void sinter_context_cancel(SinterContext *context, int is_cancelled);
/* How far the present call has come, from 0 to 1, as an estimate. */
double sinter_context_progress(const SinterContext *context);
/* A context with a memory limit keeps up to 1 GiB of freed pages within it, since fresh ones cost about as much as
 * computing what fills them. This gives them back to the system. */
void sinter_context_trim(SinterContext *context);

/* ---- MLIR ---- */

/* The options are the parameters of /optimize, such as "passes=canonicalize,cse", but for "format". No pass runs unless
 * asked. On success *output ends in a NUL and is yours to free(); `output_length` may be NULL. */
SinterStatus sinter_optimize(SinterContext *context, const char *ir, size_t ir_length, const char *const *options,
                             char **output, size_t *output_length);

/* ---- Tensors ---- */

#define SINTER_MAX_ORDER 16

typedef struct SinterHeader {
    int order; /* 0 for a scalar */
    /* A reader gives -1 for what the file does not declare, and its entries are counted before any are mirrored. */
    int64_t sizes[SINTER_MAX_ORDER];
    int64_t entries;
    const char *type; /* "i8", "i32", "i64", "u64", "f32", "f64" or "c128" */
} SinterHeader;

typedef struct SinterElement {
    uint64_t coordinates[SINTER_MAX_ORDER]; /* from 0 */
    double real, imaginary;
    int64_t integer; /* exact for an integer type; cast it back for u64 */
} SinterElement;

/* Sparse or dense. It never changes. Its elements are sorted by their coordinates. */
typedef struct SinterTensor SinterTensor;

/* Reads any format that the daemon does, compressed or not, from a regular file. The options are the daemon's read
 * options, such as "type=f64" and "duplicates=max". */
SinterStatus sinter_tensor_read(SinterContext *context, const char *path, const char *const *options,
                                SinterTensor **tensor);
/* The same from a file's bytes, which are not needed afterwards. `name` is for messages, and its suffix may tell the
 * format. */
SinterStatus sinter_tensor_parse(SinterContext *context, const void *content, size_t length, const char *name,
                                 const char *const *options, SinterTensor **tensor);
/* `format` is "mtx", "tns", "tns-plain", "npz", "npy", "csv" or "json", or NULL to go by the path. A failure leaves the
 * path as it was. */
SinterStatus sinter_tensor_write(SinterContext *context, const SinterTensor *tensor, const char *path,
                                 const char *format);
void sinter_tensor_header(const SinterTensor *tensor, SinterHeader *header);
/* SINTER_END if `index` is past the last. */
SinterStatus sinter_tensor_element(const SinterTensor *tensor, uint64_t index, SinterElement *element);
void sinter_tensor_free(SinterTensor *tensor);

/* The names of one axis's coordinates. Label i is the UTF-8 from text + starts[i] up to text + starts[i + 1]. */
typedef struct SinterLabels {
    uint64_t count;
    const uint64_t *starts;
    const char *text;
} SinterLabels;

/* SINTER_END if the axis has no labels. They last as long as the tensor. */
SinterStatus sinter_tensor_labels(const SinterTensor *tensor, int axis, SinterLabels *labels);

/* ---- Tensors over arrays ---- */

typedef enum SinterLayout {
    SINTER_DENSE = 0, /* every element is in `values`, and the last coordinate varies fastest */
    SINTER_CSR = 1,   /* a matrix: row r has the entries from starts[r] up to starts[r + 1], in columns indices[0] */
    SINTER_CSC = 2,   /* the same with rows and columns exchanged */
    SINTER_COORDINATES = 3 /* entry e is at indices[0][e], indices[1][e] and so on */
} SinterLayout;

/* Each array is aligned to its elements, and may be NULL if it has none. */
typedef struct SinterArrays {
    SinterLayout layout;
    /* `entries` is the length of `values` and of each of `indices`. The type may also be "bool": bytes of 0 or 1, which
     * become "i8", and where a sparse tensor's 0 is no entry. */
    SinterHeader header;
    const void *values;
    const void *starts;
    const void *indices[SINTER_MAX_ORDER]; /* from 0 */
    int start_size, index_size;            /* the bytes of one signed integer in those arrays: 4 or 8 */
} SinterArrays;

/* Checks every start and index. Entries may come in any order, and duplicates are summed, with a remark. `name` is for
 * messages.
 *
 * The arrays are never written. They must stay, unchanged, until the tensor is freed; no result refers to them. Dense
 * values are not copied. Nor are those of CSR whose rows are sorted and free of duplicates, nor its indices if they
 * have 4 bytes, unless the matrix is nearly empty. */
SinterStatus sinter_tensor_borrow(SinterContext *context, const SinterArrays *arrays, const char *name,
                                  SinterTensor **tensor);
/* The same with a copy, so that the arrays are free to change. */
SinterStatus sinter_tensor_copy(SinterContext *context, const SinterArrays *arrays, const char *name,
                                SinterTensor **tensor);
/* The tensor's own arrays, which last as long as it does: dense, or CSR, or else coordinates for a tensor that is no
 * matrix or is nearly empty. Only the last may need a copy. You may write to them once the tensor will serve no call
 * but sinter_tensor_free, unless they are borrowed. */
SinterStatus sinter_tensor_arrays(SinterContext *context, const SinterTensor *tensor, SinterArrays *arrays);

/* ---- Computing ---- */

/* `mask` may be NULL. The options are "semiring", "then", "type", "overflow", "transpose_a", "transpose_b" and
 * "mask_complement", as for /multiply. A reduction gives a vector, or a tensor of order 0 with one element. */
SinterStatus sinter_multiply(SinterContext *context, const SinterTensor *a, const SinterTensor *b,
                             const SinterTensor *mask, const char *const *options, SinterTensor **result);

/* A name in an expression, and what it stands for. */
typedef struct SinterOperand {
    const char *name;
    const SinterTensor *tensor;
    const char *number; /* if `tensor` is NULL, as an expression writes it: "3", "-2.5e-6", "1+2j" */
    int is_transposed;  /* stands for the matrix's transpose, so CSC or Fortran's order can be borrowed as they are */
} SinterOperand;

/* Computes an expression, such as "top(offdiag(A @ A.T), 10)". The one option is "fuse". A number comes as a tensor of
 * order 0. An operand may keep its transpose and its properties for later calls, but never a result. */
SinterStatus sinter_evaluate(SinterContext *context, const char *expression, const SinterOperand *operands,
                             size_t operand_count, const char *const *options, SinterTensor **result);

typedef struct SinterPlan {
    const char *before, *after; /* the IR as written, and as it would run; valid until the context's next call */
    SinterHeader result;        /* its entries are an estimate, as are the bytes and the products */
    int is_dense;
    uint64_t bytes, products;
} SinterPlan;

/* What sinter_evaluate would do, with nothing computed. */
SinterStatus sinter_explain(SinterContext *context, const char *expression, const SinterOperand *operands,
                            size_t operand_count, const char *const *options, SinterPlan *plan);

/* ---- The header first, then element by element ---- */

typedef struct SinterReader SinterReader;

/* Takes the files and options of sinter_tensor_read. */
SinterStatus sinter_reader_open(SinterContext *context, const char *path, const char *const *options,
                                SinterReader **reader, SinterHeader *header);
/* A text file gives its entries as listed, duplicates too, each followed by its mirror, in constant memory. Other
 * files give them sorted and merged. SINTER_END means that the whole file was sound. */
SinterStatus sinter_reader_next(SinterReader *reader, SinterElement *element);
void sinter_reader_close(SinterReader *reader);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
