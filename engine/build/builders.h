// The compilers of one Python job. A rehearsal writes down each build that it needs as a request, and a
// builder carries that out in a new sandbox, with no device and nothing of the job but the request. So a
// product depends on its request alone, and is kept under that request's hash: a job cannot plant a product
// where another would find it. Builders run side by side, on as many cores as the host's other jobs leave
// free.
#pragma once

#include "engine/build/cache.h"
#include "engine/build/compiler.h"
#include "engine/device/tokens.h"
#include "engine/job/failure.h"

struct builders {
    const struct settings *settings;
    struct cache *cache;
    struct sandbox_plan plan;
    struct tokens cores;
    struct builder *all; // in the order of their requests
    size_t count, started, unfinished, request_bytes;
    double spent_s; // as if they had had all the cores
    int built, cached, failed;
    struct text *products; // gets a record for each, named by the request's hash
};

int builders_open(struct builders *builders, const struct target *target, const struct settings *settings,
                  const cJSON *interpreter, struct cache *cache, struct text *products, struct error *error);
// Takes over `request`. A product that the cache has is added at once. Fails if the job has asked for too
// much.
int builders_request(struct builders *builders, struct text *request, struct failure *failure);
// Starts and collects what it can, or keeps them all frozen. It never waits, and fails if one passes a limit.
int builders_advance(struct builders *builders, bool frozen, struct failure *failure);
void builders_close(struct builders *builders);
