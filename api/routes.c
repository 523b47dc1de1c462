#include "api/routes.h"

const Route routes[] = {
    {"POST", "/optimize", "optimize", &optimize_handler},
    {"POST", "/multiply", "multiply", &multiply_handler},
    {"POST", "/evaluate", "evaluate", &evaluate_handler},
    {"POST", "/run", "run", &run_handler},
    {"POST", "/compile", "compile", &compile_handler},
    {"POST", "/tensors", "storeTensor", &store_tensor_handler},
    {"GET", "/tensors", "listTensors", &list_tensors_handler},
    {"PATCH", "/tensors", "handOver", &hand_over_handler},
    {"GET", "/tensors/{name}", "getTensor", &get_tensor_handler},
    {"PATCH", "/tensors/{name}", "renameTensor", &rename_tensor_handler},
    {"DELETE", "/tensors/{name}", "deleteTensor", &delete_tensor_handler},
    {"GET", "/tensors/{name}/spy.svg", "drawTensor", &draw_tensor_handler},
    {"GET", "/tensors/{name}/entries", "listEntries", &list_entries_handler},
    {"GET", "/tensors/{name}/labels", "listLabels", &list_labels_handler},
    {"GET", "/jobs", "listJobs", &list_jobs_handler},
    {"GET", "/jobs/{id}", "getJob", &get_job_handler},
    {"DELETE", "/jobs/{id}", "deleteJob", &delete_job_handler},
    {"GET", "/jobs/{id}/result", "getJobResult", &get_job_result_handler},
    {"GET", "/healthz", "checkHealth", &health_handler, .is_open = true},
    {"GET", "/readyz", "checkReadiness", &readiness_handler, .is_open = true},
    {"GET", "/metrics", "getMetrics", &metrics_handler},
    {"GET", "/version", "getVersion", &version_handler},
    {"GET", "/passes", "listPasses", &passes_handler},
    {"GET", "/functions", "listFunctions", &functions_handler},
    {"GET", "/openapi.yaml", "getOpenApi", &openapi_handler},
    {"GET", "/", "getPage", &page_handler, .is_open = true},
    {"GET", "/web/{name}", "getPageFile", &page_handler, .is_open = true},
};

bool route_has_path(const Route *route, Text path, Text *variable) {
    const char *opening = strchr(route->path, '{');
    *variable = TEXT("");
    if (!opening) return text_is(path, route->path);
    Text before = text_between(route->path, opening), after = text_from(strchr(opening, '}') + 1);
    if (path.length <= before.length + after.length) return false;
    *variable = (Text){path.data + before.length, path.length - before.length - after.length};
    return text_equal((Text){path.data, before.length}, before) &&
           text_equal(text_drop(path, path.length - after.length), after) &&
           !memchr(variable->data, '/', variable->length);
}
