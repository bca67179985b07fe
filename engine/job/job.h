// A job is one JSON object that holds all that the judge needs, so the judge shares no file with its caller:
//
//   run, problem, problem_version, file, mode, device, source_sha256     its identity, copied into the result
//   files                      the submission: name -> text
//   problem_json, problem_code, problem_binding, starters     the problem
//   format, settings
//
// These are optional:
//
//   baseline         a kernel to compare with, as `files`
//   best_ns          a faster time than this is measured again
//   owner            builds are kept for one owner's later jobs alone
//   like             a probe's result, whose model the device must be, and whose peaks hold
//   seed             to repeat an earlier job
//   cases            shapes in place of the scored ones; with cases_only, no hidden ones are drawn
//   python_seed      for a Python kernel's global generators
//   compile_only     see engine/judge/build_only.h
//   examine          there are no files, and the problem itself is tested: see engine/judge/soundness.h
//
// The judge answers with events, one JSON object a line:
//
//   {"status": "building", "limit_s": 150}     limit_s: how long it may now be silent
//   {"log": "text"}
//   {"result": {...}, "log": "text"}           the last
//
// An object with settings alone is a probe. Its result describes the device (engine/judge/probe.h).
// With `checkup`, a probe only makes sure that the device works and is not in use. With `standby`, which
// names a language, the judge gets ready for a job that is still to come (engine/job/session.h).
#pragma once

#include "engine/job/session.h"
#include "engine/job/settings.h"
#include "engine/problem/catalog.h"

enum { JOB_FORMAT = 1 }; // a launcher may start a judge of another release

cJSON *job_identity(const struct catalog_entry *entry, const char *file, enum mode mode, const char *device,
                    const char *sha256);
cJSON *job_new(const cJSON *identity, const struct catalog_entry *entry, const cJSON *files,
               const struct settings *settings);
// `device_held`: the caller has the device's lock.
cJSON *job_for_checkup(const struct settings *settings, bool device_held);
cJSON *job_for_standby(const struct settings *settings, bool python);
// Both wait for the probe's end, and return its result or NULL.
cJSON *job_finish_probe(struct session *session, struct error *error);
cJSON *job_probe(const struct settings *settings, struct error *error);
