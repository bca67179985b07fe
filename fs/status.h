// Renders the `status` at the top of the mount or of a view. A view's says nothing of any other.
#pragma once

#include "fs/fs.h"

void status_render(const struct subtree *subtree, struct text *out);
