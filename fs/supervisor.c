#include "fs/supervisor.h"

#include "fs/connection.h"
#include "fs/server.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Servers that end by their own fault are started ever more slowly, and at last no more.
enum { MAX_QUICK_FAILURES = 10 };
#define QUICK (5 * SECOND)

static sigset_t block_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGNAL_ORPHANED};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signals;
}

// Passes on a request to stop. Returns the server's wait status.
static int await_server(pid_t server, const sigset_t *signals, bool *stopping) {
    for (int status;;) {
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == server)
                return status;
        int number = sigwaitinfo(signals, NULL);
        if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
            *stopping = true;
            kill(server, SIGTERM);
        }
    }
}

static enum server_end become_server(struct fs *fs, bool foreground, const sigset_t *signals,
                                     pid_t supervisor) {
    int at_orphaning = foreground ? SIGKILL : SIGNAL_ORPHANED;
    prctl(PR_SET_PDEATHSIG, at_orphaning);
    if (getppid() != supervisor)
        raise(at_orphaning);
    enum server_end end = server_run(fs, signals, supervisor);
    fs->connection->stopped = end == SERVER_STOPPED;
    return end;
}

// Returns whether to start another.
static bool note_death(struct connection *connection, int status, int *failures) {
    connection->blameless = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (connection->blameless)
        return true;
    if (!connection->failure.text[0])
        error_format(&connection->failure, "the server %s %d",
                     WIFSIGNALED(status) ? "died of signal" : "exited with status",
                     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    if (!connection->served || ++*failures > MAX_QUICK_FAILURES)
        return false;
    fprintf(stderr, "kernalinfs: %s; starting another\n", connection->failure.text);
    connection->failure.text[0] = '\0';
    connection->crashes++;
    sleep_ns((*failures - 1) * 100 * MILLISECOND);
    return true;
}

bool supervisor_run(struct fs *fs, bool foreground) {
    struct connection *connection = fs->connection;
    sigset_t signals = block_signals();
    bool stopping = false;
    for (int failures = 0;; connection->restarts++) {
        int64_t started = now_ns();
        pid_t self = getpid(), server = fork();
        if (server == 0 && become_server(fs, foreground, &signals, self) != SERVER_ORPHANED)
            return getppid() != self;
        if (server == 0)
            continue;
        if (server < 0)
            error_format(&connection->failure, "cannot start a server: %m");
        int status = server < 0 ? 0 : await_server(server, &signals, &stopping);
        failures = now_ns() - started > QUICK ? 0 : failures;
        if (stopping || connection->stopped || !note_death(connection, status, &failures))
            return true;
    }
}
