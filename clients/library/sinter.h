/* libsinter: sinterd's optimizer, tensor files and sparse multiply, in your own process.
 *
 * Build with `pkg-config --cflags --libs sinter`. What is declared here keeps working in every libsinter.so.0.
 *
 * A context and all that is made from it belong to one thread at a time; separate contexts share nothing. The library
 * never prints or exits. A context works in a child of fork, and with fewer threads if the system refuses some.
 * An `options` argument is NULL, or a list of "name=value" strings that ends in NULL. */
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
    SINTER_INTERNAL_ERROR = 6
} SinterStatus;

/* Such as "0.1.0". */
const char *sinter_version(void);

/* ---- Contexts ---- */

typedef struct SinterContext SinterContext;

/* 0 stands for all cores, and for no limit on the bytes that the context holds. NULL without memory. */
SinterContext *sinter_context_create(unsigned threads, size_t memory_limit);
/* Free its tensors and close its readers first. Like them, it may be NULL. */
void sinter_context_free(SinterContext *context);
/* The errors and notes of the last call that gave a status, as a compiler prints them. Valid until the next. */
const char *sinter_messages(SinterContext *context);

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

/* It never changes. Its elements are sorted by their coordinates. */
typedef struct SinterTensor SinterTensor;

/* Reads .mtx, .tns, .npz or JSON, compressed or not, from a regular file. The options are "format", "type", "shape",
 * "index_base", "duplicates", "member", "permute" and "zeros". */
SinterStatus sinter_tensor_read(SinterContext *context, const char *path, const char *const *options,
                                SinterTensor **tensor);
/* `format` is "mtx", "tns", "tns-plain", "npz" or "json", or NULL to go by the path. A failure leaves the path as it
 * was. */
SinterStatus sinter_tensor_write(SinterContext *context, const SinterTensor *tensor, const char *path,
                                 const char *format);
void sinter_tensor_header(const SinterTensor *tensor, SinterHeader *header);
/* SINTER_END if `index` is past the last. */
SinterStatus sinter_tensor_element(const SinterTensor *tensor, uint64_t index, SinterElement *element);
void sinter_tensor_free(SinterTensor *tensor);

/* `mask` may be NULL. The options are "semiring", "then", "type", "overflow", "transpose_a", "transpose_b" and
 * "mask_complement", as for /multiply. A reduction gives a vector, or a tensor of order 0 with one element. */
SinterStatus sinter_multiply(SinterContext *context, const SinterTensor *a, const SinterTensor *b,
                             const SinterTensor *mask, const char *const *options, SinterTensor **result);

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
