/* The probes, /metrics and /version. */
#include "api/toolchain.h"

static Status handle_health(Call *call) {
    json_string(reply_object(call), "status", "ok");
    return reply_json(call);
}

const Handler health_handler = {handle_health};

static Status handle_readiness(Call *call) {
    if (!call_service(call)->is_draining) return handle_health(call);
    return task_fail(call->task, STATUS_UNAVAILABLE, NO_PLACE, "the daemon is draining");
}

const Handler readiness_handler = {handle_readiness};

static Status handle_metrics(Call *call) {
    Service *service = call_service(call);
    Buffer text = {.budget = &call->task->budget};
    service->write_metrics(service->metrics_context, &text);
    Status status = text.failed ? task_fail_memory(call->task)
                                : reply_text(call, "text/plain; version=0.0.4; charset=utf-8", buffer_text(&text));
    buffer_free(&text);
    return status;
}

const Handler metrics_handler = {handle_metrics};

static void json_route(Buffer *json, const Route *route) {
    json_open(json, NULL, '{');
    json_string(json, "method", route->method);
    json_string(json, "path", route->path);
    json_string(json, "operation", route->operation);
    json_boolean(json, "open", route->is_open);
    json_open(json, "parameters", '[');
    Parameter parameter;
    for (size_t index = 0; parameter_at(route->handler->parameters, index, &parameter); index++)
        json_string(json, NULL, parameter.name);
    json_close(json, ']');
    json_close(json, '}');
}

static Status handle_version(Call *call) {
    Buffer *json = reply_object(call);
    json_string(json, "name", "sinterd");
    json_string(json, "version", SINTER_VERSION);
    json_string(json, "build", call_service(call)->fingerprint);
    json_string(json, "mlir", "22");
    json_engines(call, false);
    const Settings *settings = call_service(call)->settings;
    json_open(json, "limits", '{');
    json_unsigned(json, "memory", call_service(call)->pool.limit);
    json_unsigned(json, "max_result", settings->max_result);
    json_unsigned(json, "max_upload", settings->max_upload);
    json_close(json, '}');
    if (request_switch(call->request, "routes")) {
        json_open(json, "routes", '[');
        for (size_t index = 0; index < ROUTE_COUNT; index++) json_route(json, &routes[index]);
        json_close(json, ']');
    }
    return reply_json(call);
}

static const Parameter version_parameters[] = {{"routes", PARAMETER_SWITCH, "List the routes and their parameters"},
                                               {0}};
const Handler version_handler = {handle_version, EFFORT_DISK, version_parameters};
