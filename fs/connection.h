// Owns the FUSE connection, and the memory that lets it outlive the process that serves it. It passes
// requests to the handlers that it is given, and knows nothing of the tree.
//
// The kernel takes an answer from any holder of /dev/fuse. So each request is read straight into memory
// that the supervisor shares, and stays there until it has been answered; a waiting OPEN stays in its
// handle. A new server plays these again. Every operation must therefore bear being repeated at once,
// from any point. An answer that was already given is refused by the kernel, which does no harm.
#pragma once

#include "fs/fs.h"

enum { MAX_HANDLES = 1 << 17, MAX_WRITE = 128 * 1024 };

enum handle_state { HANDLE_FREE, HANDLE_WAITING, HANDLE_OPEN };

struct handle {
    enum handle_state state; // written last
    int flags;
    uint64_t unique; // of the request that opened it
    fuse_ino_t inode;
    uint64_t sequence;      // orders writers' opens against readers'
    int64_t opened;         // by now_ns
    unsigned run;           // that it waits for, or shows
    size_t size;            // of its snapshot
    uint64_t poll;          // the kernel's name for whoever polls it, or 0
    uint64_t fsync, ticket; // the request that waits for the syncer, or 0
    bool interrupted;
    bool pending;   // its snapshot is no final result
    bool renewable; // a read from the start may take a newer result
    bool ended;     // it has been read to its end
};

struct connection {
    unsigned restarts, crashes; // of servers; and those by their own fault, during the request in hand
    bool served, blameless;     // any server has got going; the last was killed from outside
    bool stopped;               // the last was asked to stop, or saw the unmount
    struct error failure;       // why the last could not start
    uint64_t sequence;
    struct {
        uint64_t unique;
        unsigned before; // the last run's number
    } rerun;
    unsigned last_file_ids[MAX_VIEW_ID + 1];
    size_t handle_count;
    struct handle handles[MAX_HANDLES];
    _Alignas(8) char init[256], request[2 * MAX_WRITE];
};

#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

// For the supervisor.
int connection_open(struct fs *fs, const struct fuse_lowlevel_ops *operations,
                    const struct words *fuse_options, struct error *error);
void connection_close(struct fs *fs);

// Takes over from the last server, if there was one.
void connection_resume(struct fs *fs);
// Serves one request, if there is any. Fails once the filesystem is gone.
int connection_serve(struct fs *fs);
uint64_t connection_poller(const struct fs *fs);                          // of the POLL in hand
void connection_answer(const struct fs *fs, uint64_t unique, int status); // one that libfuse has let go
void connection_wake(const struct fs *fs, uint64_t poller);
// Raises the size that the kernel remembers for a file.
void connection_grow(const struct fs *fs, fuse_ino_t inode, size_t size);
