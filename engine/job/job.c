#include "engine/job/job.h"

#include <math.h>
#include <stdio.h>

enum { CHECKUP_SILENCE_S = 30 };

cJSON *job_identity(const struct catalog_entry *entry, const char *file, enum mode mode, const char *device,
                    const char *sha256) {
    cJSON *identity = cJSON_CreateObject();
    json_set_number(identity, "run", 0);
    json_set_string(identity, "problem", entry->name);
    json_set_string(identity, "problem_version", entry->version);
    json_set_string(identity, "file", file);
    json_set_string(identity, "mode", mode_names[mode]);
    json_set_string(identity, "device", device);
    json_set_string(identity, "source_sha256", sha256);
    return identity;
}

static void add_settings(cJSON *job, const struct settings *settings) {
    json_set_number(job, "format", JOB_FORMAT);
    json_set(job, "settings", settings_to_json(settings));
}

cJSON *job_new(const cJSON *identity, const struct catalog_entry *entry, const cJSON *files,
               const struct settings *settings) {
    cJSON *job = cJSON_Duplicate(identity, true);
    json_set(job, "files", cJSON_Duplicate(files, true));
    json_set_string(job, "problem_version", entry->version);
    json_set_string(job, "problem_json", entry->json.data);
    json_set_string(job, "problem_code", entry->code.data);
    if (entry->baseline.size)
        json_set_string(cJSON_AddObjectToObject(job, "baseline"), "reference.py", entry->baseline.data);
    json_set_string(job, "problem_binding", text_string(&entry->binding));
    json_set(job, "starters", cJSON_Duplicate(entry->starters, true));
    add_settings(job, settings);
    return job;
}

cJSON *job_for_checkup(const struct settings *settings, bool device_held) {
    cJSON *job = cJSON_CreateObject();
    struct settings brief = *settings;
    brief.limits[LIMIT_SILENCE] = fmin(settings->limits[LIMIT_SILENCE], CHECKUP_SILENCE_S);
    add_settings(job, &brief);
    cJSON_AddTrueToObject(job, "checkup");
    cJSON_AddBoolToObject(job, "device_held", device_held);
    return job;
}

cJSON *job_for_standby(const struct settings *settings, bool python) {
    cJSON *job = cJSON_CreateObject();
    add_settings(job, settings);
    json_set_string(job, "standby", python ? "python" : "native");
    return job;
}

cJSON *job_finish_probe(struct session *session, struct error *error) {
    while (!session_advance(session))
        session_sleep(session);
    bool hung = session->late || session->killed;
    cJSON *host = session_finish(session, error);
    if (!host && hung)
        error_format(error, "the device does not answer: reset it (nvidia-smi --gpu-reset, amd-smi reset), "
                            "or restart the host");
    if (!json_get(host, "failure"))
        return host;
    error_format(error, "%s", json_string(host, "failure"));
    cJSON_Delete(host);
    return NULL;
}

// A launcher may wait long for a machine, so what it says meanwhile is passed on.
cJSON *job_probe(const struct settings *settings, struct error *error) {
    SCOPED_JSON cJSON *job = cJSON_CreateObject();
    struct session session = {0};
    add_settings(job, settings);
    if (session_start(&session, job, settings->launcher, error))
        return NULL;
    for (size_t shown = 0; settings->launcher && !session.heard && !session_advance(&session);) {
        SCOPED_TEXT said = {0};
        session_read_errors(&session, &said);
        fputs(text_string(&said) + shown, stderr);
        shown = said.size;
        session_sleep(&session);
    }
    return job_finish_probe(&session, error);
}
