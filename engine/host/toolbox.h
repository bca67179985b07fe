// What a submission's sandbox shows of the host's tools.
#pragma once

#include "engine/host/host.h"

// Shows the system's and the toolchain's programs, headers and libraries, and those under `prefixes`.
// `prefixes` gains the toolchain's own.
void toolbox_show_tools(const struct host *host, struct words *prefixes, struct sandbox_plan *plan);
void toolbox_hide_vendor_libraries(const struct words *prefixes, struct sandbox_plan *plan);
// Call this last: they may lie inside what is shown.
void toolbox_hide_secrets(const struct host *host, struct sandbox_plan *plan);
// Puts the directories of `programs` on the PATH, ahead of the toolchain's and the system's.
void toolbox_set_path(const struct host *host, const struct words *programs, struct sandbox_plan *plan);
