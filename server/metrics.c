#include "server/metrics.h"

#include <inttypes.h>

#include "server/server.h"

static const double latency_bounds[LATENCY_BUCKETS] = {0.0002, 0.0005, 0.001, 0.005, 0.01, 0.025, 0.05,
                                                       0.1,    0.5,    1,     5,     30,   120,   600};

void metrics_count_request(Metrics *metrics, const Route *route, unsigned status, double seconds) {
    RouteMetrics *counts = &metrics->routes[route ? route - routes : ROUTE_COUNT];
    size_t slot = 0, bucket = 0;
    while (slot + 1 < STATUSES_PER_ROUTE && counts->replies[slot].count && counts->replies[slot].status != status)
        slot++;
    counts->replies[slot].status = status;
    counts->replies[slot].count++;
    while (bucket < LATENCY_BUCKETS && seconds > latency_bounds[bucket]) bucket++;
    if (bucket < LATENCY_BUCKETS) counts->latency[bucket]++;
    counts->count++;
    counts->seconds += seconds;
}

/* By Prometheus's convention a counter's name ends in _total. */
static void describe(Buffer *text, const char *name, const char *help) {
    const char *type = strstr(name, "_total") ? "counter" : strstr(name, "_duration_") ? "histogram" : "gauge";
    buffer_format(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static const char *operation_of(size_t route) { return route < ROUTE_COUNT ? routes[route].operation : "none"; }

static void write_requests(const Metrics *metrics, Buffer *text) {
    describe(text, "sinterd_requests_total", "Requests by operation and HTTP status; 499 is a client that left.");
    for (size_t route = 0; route <= ROUTE_COUNT; route++) {
        const RouteMetrics *counts = &metrics->routes[route];
        for (size_t slot = 0; slot < STATUSES_PER_ROUTE && counts->replies[slot].count; slot++)
            buffer_format(text, "sinterd_requests_total{operation=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                          operation_of(route), counts->replies[slot].status, counts->replies[slot].count);
    }
}

static void write_latency(const Metrics *metrics, Buffer *text) {
    static const char name[] = "sinterd_request_duration_seconds";
    describe(text, name, "From a request's headers to its reply's last byte.");
    for (size_t route = 0; route <= ROUTE_COUNT; route++) {
        const RouteMetrics *counts = &metrics->routes[route];
        const char *operation = operation_of(route);
        if (counts->count == 0) continue;
        uint64_t within = 0;
        for (size_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
            buffer_format(text, "%s_bucket{operation=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, operation,
                          latency_bounds[bucket], within += counts->latency[bucket]);
        buffer_format(text, "%s_bucket{operation=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, operation, counts->count);
        buffer_format(text, "%s_sum{operation=\"%s\"} %.6f\n", name, operation, counts->seconds);
        buffer_format(text, "%s_count{operation=\"%s\"} %" PRIu64 "\n", name, operation, counts->count);
    }
}

/* A row without help continues the family of the one before. */
typedef struct Sample {
    const char *name, *labels;
    uint64_t value;
    const char *help;
} Sample;

void metrics_write(void *context, Buffer *text) {
    Server *server = context;
    Service *service = &server->service;
    const Metrics *metrics = &server->metrics;
    const Dispatcher *dispatcher = &server->dispatcher;
    const Lanes *lanes = &dispatcher->lanes;
    const DiskCache *disk = &service->cache.disk;
    const uint64_t *cancelled = dispatcher->cancellations;
    size_t kept = service->residents.budget.used;
    TensorStoreUsage stored = tensor_store_usage(service->tensors);
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    size_t idle_tools = server->toolchains.idle.used;
    const Sample samples[] = {
        {"sinterd_build_info", "{version=\"" SINTER_VERSION "\"}", 1, "The release that is running."},
        {"sinterd_draining", "", service->is_draining, "Whether the daemon is finishing its work before it stops."},
        {"sinterd_connections", "", server->connections.count, "Open connections."},
        {"sinterd_slow_connections_total", "", metrics->slow_connections, "Connections closed as idle or too slow."},
        {"sinterd_received_bytes_total", "", metrics->received_bytes, "Bytes of request bodies."},
        {"sinterd_sent_bytes_total", "", metrics->sent_bytes, "Bytes of reply bodies, before compression."},
        {"sinterd_queued", "{lane=\"light\"}", lanes->waiting[LANE_LIGHT].count, "Requests waiting in a lane."},
        {"sinterd_queued", "{lane=\"medium\"}", lanes->waiting[LANE_MEDIUM].count},
        {"sinterd_queued", "{lane=\"heavy\"}", lanes->waiting[LANE_HEAVY].count},
        {"sinterd_running", "{lane=\"light\"}", lanes->running[LANE_LIGHT].count, "Requests at work in a lane."},
        {"sinterd_running", "{lane=\"medium\"}", lanes->running[LANE_MEDIUM].count},
        {"sinterd_running", "{lane=\"heavy\"}", lanes->running[LANE_HEAVY].count},
        {"sinterd_waiting_clients", "", dispatcher_count_waiting(dispatcher),
         "Clients and jobs that wait for that work."},
        {"sinterd_runs_total", "{place=\"loop\"}", dispatcher->runs_on_loop, "Computations started."},
        {"sinterd_runs_total", "{place=\"worker\"}", lanes->runs},
        {"sinterd_restarts_total", "{reason=\"slow\"}", lanes->demotions,
         "Computations sent to a slower lane to run again."},
        {"sinterd_restarts_total", "{reason=\"memory\"}", lanes->memory_retries},
        {"sinterd_rests_total", "", lanes->rests, "Pauses that kept running work within --threads."},
        {"sinterd_cancellations_total", "{reason=\"disconnect\"}", cancelled[CANCELLED_BY_DISCONNECT],
         "Work stopped early."},
        {"sinterd_cancellations_total", "{reason=\"deadline\"}", cancelled[CANCELLED_BY_DEADLINE]},
        {"sinterd_cancellations_total", "{reason=\"delete\"}", cancelled[CANCELLED_BY_REQUEST]},
        {"sinterd_cancellations_total", "{reason=\"shutdown\"}", cancelled[CANCELLED_BY_SHUTDOWN]},
        {"sinterd_cancellations_total", "{reason=\"disk\"}", cancelled[CANCELLED_BY_DISK]},
        {"sinterd_cache_requests_total", "{result=\"hit\"}", metrics->provenances[CACHE_HIT], "Cacheable requests."},
        {"sinterd_cache_requests_total", "{result=\"miss\"}", metrics->provenances[CACHE_MISS]},
        {"sinterd_cache_requests_total", "{result=\"collapsed\"}", metrics->provenances[CACHE_COLLAPSED]},
        {"sinterd_cache_bytes", "{tier=\"memory\"}", service->cache.memory, "Size of the result cache."},
        {"sinterd_cache_bytes", "{tier=\"disk\"}", disk->bytes},
        {"sinterd_cache_entries", "", disk->entries, "Results cached on disk."},
        {"sinterd_cache_evictions_total", "", disk->evictions, "Results evicted from disk."},
        {"sinterd_cache_faults_total", "{kind=\"damaged_entry\"}", disk->damaged_entries,
         "Faults that cost only caching."},
        {"sinterd_cache_faults_total", "{kind=\"failed_write\"}", disk->failed_writes},
        {"sinterd_cache_faults_total", "{kind=\"rebuild\"}", disk->rebuilds},
        {"sinterd_memory_bytes", "{use=\"work\"}", service->pool.used - MINIMUM(kept + idle_tools, service->pool.used),
         "Memory of running work, of stored tensors that are in use, of idle toolchains, and of bytes in transit."},
        {"sinterd_memory_bytes", "{use=\"resident\"}", kept},
        {"sinterd_memory_bytes", "{use=\"idle_toolchains\"}", idle_tools},
        {"sinterd_memory_bytes", "{use=\"transit\"}", service->spool.pool.used + service->spool.reserve.used},
        {"sinterd_memory_limit_bytes", "", service->pool.limit, "The --memory flag."},
        {"process_resident_memory_bytes", "", resident, "Resident memory of the process."},
        {"sinterd_stored_tensors", "", stored.tensors, "Stored tensors."},
        {"sinterd_stored_bytes", "", stored.bytes, "Disk taken by stored tensors."},
        {"sinterd_jobs", "", service->jobs.count, "Jobs under way or kept."},
        {"sinterd_job_bytes", "", service->jobs.bytes, "Disk taken by jobs and their results."},
        {"sinterd_dropped_log_lines_total", "", server->log.dropped, "Log lines dropped because nothing read them."},
    };
    for (const Sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        if (sample->help) describe(text, sample->name, sample->help);
        buffer_format(text, "%s%s %" PRIu64 "\n", sample->name, sample->labels, sample->value);
    }
    toolchains_write_metrics(&server->toolchains, text);
    write_requests(metrics, text);
    write_latency(metrics, text);
}
