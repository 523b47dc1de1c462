/* Entries are counted in a small grid, and each row's runs of equal shade become strokes. */
#include <inttypes.h>
#include <math.h>

#include "core/formats/write.h"
#include "core/sparse/parallel.h"

enum { GRID = 128, SHADES = 5, PIXELS = 512, THINNEST = 32 };

typedef struct Spy {
    const Tensor *tensor;
    uint64_t extents[2];
    size_t cells[2];
    uint64_t (*counts)[GRID][GRID]; /* a grid for each worker */
} Spy;

static void count_range(void *context, size_t begin, size_t end, int worker) {
    const Spy *spy = context;
    double scales[2];
    for (int mode = 0; mode < 2; mode++) scales[mode] = (double)spy->cells[mode] / (double)spy->extents[mode];
    TensorCursor cursor = tensor_cursor(spy->tensor, begin);
    uint64_t coordinates[MAX_ORDER] = {0};
    const DenseArray *dense = &spy->tensor->dense;
    while (cursor.entry < end) {
        tensor_cursor_next(&cursor, coordinates);
        if (dense->values && element_is_zero(dense->type, element_load(dense->type, dense->values, cursor.entry - 1)))
            continue;
        size_t row = (size_t)((double)coordinates[0] * scales[0]),
               column = (size_t)((double)coordinates[1] * scales[1]);
        spy->counts[worker][MINIMUM(row, spy->cells[0] - 1)][MINIMUM(column, spy->cells[1] - 1)]++;
    }
}

/* On a logarithmic scale, where even one entry shows. */
static int shade_of(uint64_t count, uint64_t fullest) {
    if (count == 0 || count == fullest) return count ? SHADES : 0;
    return 1 + (int)(SHADES * log2((double)count) / log2((double)fullest));
}

static void draw_shade(const Spy *spy, int shade, uint64_t fullest, Buffer *svg) {
    buffer_format(svg, "<path opacity=\"%d%%\" d=\"M0 0", 25 + 75 * shade / SHADES);
    for (size_t row = 0; row < spy->cells[0]; row++)
        for (size_t column = 0, pen = 0; column < spy->cells[1]; column++) {
            size_t first = column;
            while (column < spy->cells[1] && shade_of(spy->counts[0][row][column], fullest) == shade) column++;
            if (column == first) continue;
            if (pen)
                buffer_format(svg, "m%zu 0h%zu", first - pen, column - first);
            else
                buffer_format(svg, "M%zu %zu.5h%zu", first, row, column - first);
            pen = column;
        }
    buffer_append_string(svg, "\"/>\n");
}

static void draw(const Spy *spy, int grid_count, Buffer *svg) {
    uint64_t fullest = 0;
    for (size_t row = 0; row < GRID; row++)
        for (size_t column = 0; column < GRID; column++) {
            for (int grid = 1; grid < grid_count; grid++) spy->counts[0][row][column] += spy->counts[grid][row][column];
            fullest = MAXIMUM(fullest, spy->counts[0][row][column]);
        }
    double longest = (double)MAXIMUM(spy->extents[0], spy->extents[1]);
    int height = (int)(PIXELS * (double)spy->extents[0] / longest),
        width = (int)(PIXELS * (double)spy->extents[1] / longest);
    buffer_format(svg,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %zu %zu\" preserveAspectRatio=\"none\" shape-rendering=\"crispEdges\">\n"
                  "<title>%s, %" PRIu64 " entries</title>\n"
                  "<style>@media (prefers-color-scheme:dark){rect{fill:#161b22}g{stroke:#79c0ff}}</style>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#f3f5f8\"/>\n<g stroke=\"#0a3d91\" fill=\"none\">\n",
                  MAXIMUM(width, THINNEST), MAXIMUM(height, THINNEST), spy->cells[1], spy->cells[0],
                  shape_text(&spy->tensor->shape).text, tensor_entries(spy->tensor));
    for (int shade = 1; shade <= SHADES; shade++) draw_shade(spy, shade, fullest, svg);
    buffer_append_string(svg, "</g>\n</svg>\n");
}

Status tensor_write_spy(Task *task, const Tensor *tensor, Output output) {
    Spy spy = {tensor};
    for (int mode = 0; mode < 2; mode++) {
        spy.extents[mode] = mode < tensor->shape.order ? MAXIMUM(tensor->shape.sizes[mode], 1) : 1;
        spy.cells[mode] = MINIMUM(spy.extents[mode], GRID);
    }
    int grid_count = budget_threads(&task->budget);
    spy.counts = memory_allocate_zeroed(&task->budget, grid_count, sizeof *spy.counts);
    if (!spy.counts) return task_fail_memory(task);
    Buffer svg = {.budget = &task->budget};
    Status status = parallel_for(task, tensor_entries(tensor), LIGHT_GRAIN, count_range, &spy);
    if (status == STATUS_OK) {
        draw(&spy, grid_count, &svg);
        status = svg.failed ? task_fail_memory(task) : output_write(output, svg.data, svg.length);
    }
    buffer_free(&svg);
    memory_free(spy.counts);
    return status;
}
