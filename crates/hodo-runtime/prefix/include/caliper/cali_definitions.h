/* Flags for snapshots, flushes and channels. */
#ifndef CALI_CALI_DEFINITIONS_H
#define CALI_CALI_DEFINITIONS_H

typedef enum {
    CALI_SCOPE_PROCESS = 1,
    CALI_SCOPE_THREAD = 2,
    CALI_SCOPE_TASK = 4,
    CALI_SCOPE_CHANNEL = 8
} cali_context_scope_t;

typedef enum {
    CALI_FLUSH_CLEAR_BUFFERS = 1 /* forget what was written */
} cali_flush_opt;

typedef enum {
    CALI_CHANNEL_LEAVE_INACTIVE = 1, /* do not start it yet */
    CALI_CHANNEL_ALLOW_READ_ENV = 2  /* let CALI_* variables add to its settings */
} cali_channel_opt;

#endif
