/* Times products whose regions run as register programs, beside the specialised plus_times kernel on the same operands.
 * Each region computes just what the named operator does, spelled so that it is not recognised.
 *
 *   make build/bench/regions && build/bench/regions [THREADS] */
#include <stdio.h>
#include <stdlib.h>

#include "core/driver/run.h"
#include "core/sparse/elementwise/elementwise.h"
#include "core/support/hash.h"
#include "core/support/threads.h"

enum { REPEATS = 5 };
#define ALLOWED_RATIO 3.0

#define PROGRAM(add, multiply)                                                                                         \
    "#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>\n"    \
    "!M = tensor<?x?xf64, #CSR>\n"                                                                                     \
    "func.func @main(%m: !M) -> !M {\n"                                                                                \
    "  %zero = arith.constant 0.0 : f64\n"                                                                             \
    "  %p = graphblas.matrix_multiply_generic %m, %m {mask_complement = false} : (!M, !M) to !M {\n"                   \
    "    graphblas.yield add_identity %zero : f64\n"                                                                   \
    "  }, { ^bb0(%a: f64, %b: f64): " add " graphblas.yield add %r : f64\n"                                            \
    "  }, { ^bb0(%a: f64, %b: f64): " multiply " graphblas.yield mult %r : f64 }\n"                                    \
    "  return %p : !M\n"                                                                                               \
    "}"
#define PLUS "%r = arith.addf %a, %b : f64\n"
#define TIMES "%r = arith.mulf %a, %b : f64\n"
#define UNKNOWN_PLUS "%n = arith.negf %b : f64\n %r = arith.subf %a, %n : f64\n"
#define UNKNOWN_TIMES "%n = math.absf %b : f64\n %r = arith.mulf %a, %n : f64\n"

static const char *const programs[] = {PROGRAM(PLUS, TIMES), PROGRAM(PLUS, UNKNOWN_TIMES), PROGRAM(UNKNOWN_PLUS, TIMES),
                                       PROGRAM(UNKNOWN_PLUS, UNKNOWN_TIMES)};

typedef struct Workload {
    const char *name;
    uint64_t side, row_length;
    uint64_t band; /* columns lie within this many of the diagonal; 0 for anywhere */
    bool is_skewed;
    uint64_t edge; /* of a cube of nodes, each linked to its 27 neighbours */
} Workload;

static const Workload workloads[] = {
    {"short rows", 400000, 4},
    {"uniform", 40000, 16},
    {"banded", 40000, 32, 96},
    {"full band", 40000, 200, 32},
    {"even band", 40000, 400, 21},
    {"mesh", 64000, 27, .edge = 40},
    {"skewed", 20000, 16, .is_skewed = true},
    {"nearly dense", 1000, 250},
};

static Status make_matrix(Task *task, const Workload *workload, Matrix *matrix) {
    uint64_t side = workload->side, count = side * workload->row_length;
    uint64_t *coordinates = malloc(count * 2 * sizeof *coordinates);
    double *values = malloc(count * sizeof *values);
    for (uint64_t entry = 0; coordinates && values && entry < count; entry++) {
        uint64_t bits = hash_combine(hash_combine(1, entry), 2), row = entry / workload->row_length;
        uint64_t column = workload->band ? (row + bits % workload->band) % side : bits % side;
        uint64_t edge = workload->edge;
        if (edge) column = (row + entry % 3 + entry / 3 % 3 * edge + entry / 9 % 3 * edge * edge) % side;
        coordinates[2 * entry] = workload->is_skewed ? row * row / side : row;
        coordinates[2 * entry + 1] = workload->is_skewed ? column * column / side : column;
        values[entry] = 1 + (double)(bits >> 54) / 1024;
    }
    CoordinateList list = {{2, {side, side}}, VALUE_F64, count, coordinates, values};
    Status status =
        coordinates && values ? matrix_from_coordinates(task, &list, DUPLICATES_FIRST, matrix) : STATUS_OUT_OF_MEMORY;
    free(coordinates);
    free(values);
    return status;
}

static Status run(Task *task, const char *program, const Matrix *matrix, RunResult *result) {
    RunRequest request = {
        {TEXT("bench"), text_from(program)}, .arguments = &(RunArgument){matrix}, .argument_count = 1};
    return run_program(task, &request, result);
}

/* The best time of each program, taken in turns so that all meet the same noise. */
static Status measure(Task *task, const Matrix *matrix, double *seconds) {
    RunResult expected, result;
    Status status = run(task, programs[0], matrix, &expected);
    for (size_t turn = 0; status == STATUS_OK && turn < REPEATS * COUNT_OF(programs); turn++) {
        size_t index = turn % COUNT_OF(programs);
        bool is_equal = false;
        status = run(task, programs[index], matrix, &result);
        if (status == STATUS_OK)
            status = matrix_equal(task, &result.values[0].matrix, &expected.values[0].matrix, &is_equal);
        if (status == STATUS_OK && !is_equal)
            status = task_fail(task, STATUS_INTERNAL, NO_PLACE, "the products differ");
        seconds[index] = turn == index ? result.compute_seconds : MINIMUM(seconds[index], result.compute_seconds);
        run_result_free(&result);
    }
    run_result_free(&expected);
    return status;
}

int main(int count, char **arguments) {
    MemoryPool pool = {.limit = 8 * GIBIBYTE};
    ThreadPool thread_pool = {0};
    int threads = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
    Task task = {.budget = {.pool = &pool, .threads = threads, .thread_pool = &thread_pool}};
    double worst = 0;
    printf("%-14s %12s %10s %10s %10s\n", "workload", "plus_times", "own mult", "own add", "both");
    for (const Workload *workload = workloads; workload < workloads + COUNT_OF(workloads); workload++) {
        Matrix matrix;
        double seconds[COUNT_OF(programs)];
        if (make_matrix(&task, workload, &matrix) != STATUS_OK || measure(&task, &matrix, seconds) != STATUS_OK) {
            const Diagnostic *error = diagnostics_first_error(&task.diagnostics);
            fprintf(stderr, "%s\n", error ? error->message : "out of memory");
            return EXIT_FAILURE;
        }
        printf("%-14s %9.1f ms", workload->name, 1000 * seconds[0]);
        for (size_t index = 1; index < COUNT_OF(programs); index++) {
            printf(" %9.2fx", seconds[index] / seconds[0]);
            worst = MAXIMUM(worst, seconds[index] / seconds[0]);
        }
        printf("\n");
        matrix_free(&matrix);
    }
    diagnostics_clear(&task.diagnostics);
    memory_pool_trim(&pool);
    thread_pool_stop(&thread_pool);
    return worst <= ALLOWED_RATIO ? EXIT_SUCCESS : EXIT_FAILURE;
}
