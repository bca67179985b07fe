#include "engine/device/tokens.h"

#include "engine/device/lock.h"

#include <fcntl.h>

enum { GATHERER = MAX_TOKENS }; // the byte of whoever is gathering

static bool set(const struct tokens *tokens, int byte, bool held) {
    return !fcntl(tokens->fd, F_OFD_SETLK,
                  &(struct flock){.l_type = held ? F_WRLCK : F_UNLCK, .l_start = byte, .l_len = 1});
}

int tokens_open(struct tokens *tokens, const char *name, int total, struct error *error) {
    *tokens = (struct tokens){.fd = lock_open_file(name, O_RDWR, error),
                              .total = total < 1            ? 1
                                       : total < MAX_TOKENS ? total
                                                            : MAX_TOKENS};
    return tokens->fd < 0 ? -1 : 0;
}

void tokens_hold(struct tokens *tokens, int count) {
    for (int i = 0; i < tokens->total && tokens->held != count; i++) {
        bool taking = tokens->held < count;
        if (tokens->mine[i] != taking && set(tokens, i, taking)) {
            tokens->mine[i] = taking;
            tokens->held += taking ? 1 : -1;
        }
    }
}

bool tokens_gather(struct tokens *tokens, int count) {
    count = count < tokens->total ? count : tokens->total;
    if (tokens->held >= count || set(tokens, GATHERER, true))
        tokens_hold(tokens, count);
    if (tokens->held == count)
        set(tokens, GATHERER, false);
    return tokens->held == count;
}

void tokens_close(struct tokens *tokens) {
    close_scoped(&tokens->fd);
}
