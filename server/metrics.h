/* Prometheus text. All of it belongs to the loop's thread. */
#pragma once

#include "server/dispatch.h"

enum { LATENCY_BUCKETS = 14, STATUSES_PER_ROUTE = 24 };

typedef struct RouteMetrics {
    struct {
        unsigned status;
        uint64_t count;
    } replies[STATUSES_PER_ROUTE];
    uint64_t latency[LATENCY_BUCKETS], count;
    double seconds;
} RouteMetrics;

typedef struct Metrics {
    RouteMetrics routes[ROUTE_COUNT + 1]; /* the last is for requests that match none */
    uint64_t provenances[PROVENANCE_COUNT];
    uint64_t received_bytes, sent_bytes, slow_connections;
} Metrics;

/* `route` may be NULL. */
void metrics_count_request(Metrics *metrics, const Route *route, unsigned status, double seconds);
/* Service.write_metrics; the context is the Server. */
void metrics_write(void *context, Buffer *text);
