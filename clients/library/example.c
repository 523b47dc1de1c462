/* Optimizes some MLIR, lists a matrix file, writes its square, and evaluates an expression over arrays of its own.
 *
 *   cc example.c $(pkg-config --cflags --libs sinter) -o example
 *   ./example A.mtx square.mtx */
#include <inttypes.h>
#include <sinter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static SinterStatus optimize(SinterContext *context) {
    const char *ir = "func.func @twice(%x: i32) -> i32 {\n"
                     "  %zero = arith.constant 0 : i32\n"
                     "  %same = arith.addi %x, %zero : i32\n"
                     "  %sum = arith.addi %x, %same : i32\n"
                     "  return %sum : i32\n"
                     "}\n";
    const char *options[] = {"passes=canonicalize,cse", NULL};
    char *output;
    SinterStatus status = sinter_optimize(context, ir, strlen(ir), options, &output, NULL);
    if (status == SINTER_OK) fputs(output, stdout);
    free(output);
    return status;
}

static SinterStatus list(SinterContext *context, const char *path) {
    SinterReader *reader;
    SinterHeader header;
    SinterElement element;
    SinterStatus status = sinter_reader_open(context, path, NULL, &reader, &header);
    if (status != SINTER_OK) return status;
    printf("%" PRId64 " x %" PRId64 " of %s\n", header.sizes[0], header.sizes[1], header.type);
    while ((status = sinter_reader_next(reader, &element)) == SINTER_OK)
        printf("(%" PRIu64 ", %" PRIu64 ") = %g\n", element.coordinates[0], element.coordinates[1], element.real);
    sinter_reader_close(reader);
    return status == SINTER_END ? SINTER_OK : status;
}

static SinterStatus square(SinterContext *context, const char *path, const char *output_path) {
    SinterTensor *matrix = NULL, *product = NULL;
    SinterStatus status = sinter_tensor_read(context, path, NULL, &matrix);
    if (status == SINTER_OK) status = sinter_multiply(context, matrix, matrix, NULL, NULL, &product);
    if (status == SINTER_OK) status = sinter_tensor_write(context, product, output_path, NULL);
    sinter_tensor_free(product);
    sinter_tensor_free(matrix);
    return status;
}

static SinterStatus rank(SinterContext *context) {
    const int32_t starts[] = {0, 2, 3, 4}, targets[] = {1, 2, 2, 0};
    const double weights[] = {1, 1, 1, 1};
    SinterArrays links = {SINTER_CSR, {2, {3, 3}, 4, "f64"}, weights, starts, {targets}, 4, 4}, ranks;
    SinterTensor *graph = NULL, *result = NULL;
    SinterStatus status = sinter_tensor_borrow(context, &links, "links", &graph);
    SinterOperand operand = {"G", graph, NULL, 0};
    if (status == SINTER_OK) status = sinter_evaluate(context, "pagerank(G)", &operand, 1, NULL, &result);
    if (status == SINTER_OK) status = sinter_tensor_arrays(context, result, &ranks);
    if (status == SINTER_OK) printf("the first vertex has rank %.2f\n", ((const double *)ranks.values)[0]);
    sinter_tensor_free(result);
    sinter_tensor_free(graph);
    return status;
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: example INPUT OUTPUT\n", stderr), 2;
    SinterContext *context = sinter_context_create(0, 0);
    if (!context) return 1;
    SinterStatus status = optimize(context);
    if (status == SINTER_OK) status = list(context, arguments[1]);
    if (status == SINTER_OK) status = square(context, arguments[1], arguments[2]);
    if (status == SINTER_OK) status = rank(context);
    fputs(sinter_messages(context), stderr);
    sinter_context_free(context);
    return status != SINTER_OK;
}
