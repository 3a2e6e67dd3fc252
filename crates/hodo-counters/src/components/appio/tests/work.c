/* Known I/O. Each function returns 0, or the line at which the C library behaved differently than without hooks. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHECK(condition) do { if (!(condition)) return __LINE__; } while (0)

/* What the compiler cannot foresee makes it call the fortified functions. */
static volatile size_t ten = 10;
static volatile int read_only = O_RDONLY;
static char data[1 << 17];
static struct iovec parts[] = { { data, 4 }, { data, 6 } };

int files(void)
{
    struct stat status;
    errno = EDOM;
    int file = open("file", O_CREAT | O_WRONLY, 0600);
    CHECK(fstat(file, &status) == 0 && (status.st_mode & 0777) == 0600);
    CHECK(write(file, data, 60) == 60 && writev(file, parts, 2) == 10 && pwrite(file, data, 10, 70) == 10);
    CHECK(pwritev(file, parts, 2, 80) == 10 && pwritev2(file, parts, 2, 90, 0) == 10);
    CHECK(close(file) == 0 && close(creat("other", 0600)) == 0 && close(dup(2)) == 0);

    file = open("file", read_only);
    CHECK(read(file, data, ten) == 10 && readv(file, parts, 2) == 10 && pread(file, data, ten, 0) == 10);
    CHECK(preadv(file, parts, 2, 0) == 10 && preadv2(file, parts, 2, 0, 0) == 10);
    CHECK(lseek(file, 100, SEEK_SET) == 100 && lseek(file, -20, SEEK_CUR) == 80);
    CHECK(read(file, data, 70) == 20 && read(file, data, 70) == 0 && errno == EDOM);
    CHECK(write(file, data, 1) == -1 && errno == EBADF);
    CHECK(read(-1, data, 1) == -1 && errno == EBADF);
    struct iovec *volatile nowhere = NULL;
    CHECK(readv(file, nowhere, 1) == -1 && errno == EFAULT);
    CHECK(openat(AT_FDCWD, "none", read_only) == -1 && errno == ENOENT);
    CHECK(openat(AT_FDCWD, "third", O_CREAT | O_WRONLY, 0600) >= 0);
    return 0;
}

int streams(void)
{
    FILE *file = fopen("stream", "w");
    CHECK(fwrite(data, ten, 3, file) == 3 && (fwrite_unlocked)(data, 1, ten, file) == 10);
    CHECK(fread(data, 1, ten, file) == 0 && fclose(file) == 0);
    file = fopen("stream", "r");
    CHECK((fread_unlocked)(data, 1, ten, file) == 10 && fread(data, ten, 5, file) == 3 && fread(data, ten, 1, file) == 0);
    CHECK(fwrite(data, ten, 1, file) == 0 && fclose(file) == 0);
    return 0;
}

int sockets(void)
{
    int pair[2], channel[2];
    struct msghdr header = { .msg_iov = parts, .msg_iovlen = 2 };
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0 && pipe2(channel, O_NONBLOCK) == 0);
    CHECK(read(pair[0], data, ten) == -1 && errno == EAGAIN);
    CHECK(recv(pair[0], data, ten, 0) == -1 && errno == EAGAIN);
    CHECK(write(pair[1], data, 35) == 35 && read(pair[0], data, ten) == 10 && recv(pair[0], data, ten, 0) == 10);
    CHECK(recvfrom(pair[0], data, ten, 0, NULL, NULL) == 10 && recvmsg(pair[0], &header, 0) == 5);
    CHECK(close(pair[1]) == 0 && recv(pair[0], data, ten, 0) == 0);

    int room = fcntl(channel[1], F_SETPIPE_SZ, 1 << 16);
    CHECK(room == 1 << 16 && write(channel[1], data, sizeof data) == room);
    CHECK(write(channel[1], data, 1) == -1 && errno == EAGAIN);
    return 0;
}

static void ignore(int signal) { (void)signal; }

static void tick(void (*handler)(int), long microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler }, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, microseconds }, { 0, microseconds } }, NULL);
}

/* For a process with one thread, which then gets the signals. */
int waits(void)
{
    int channel[2];
    CHECK(pipe(channel) == 0 && select(0, NULL, NULL, NULL, &(struct timeval){ 0, 3000 }) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &(struct timespec){ 0, 2000000 }, NULL) == 0);
    tick(ignore, 5000);
    CHECK(read(channel[0], data, ten) == -1 && errno == EINTR);
    tick(SIG_IGN, 0);
    return 0;
}

static int sink;
static volatile sig_atomic_t handled;

static void write_in_handler(int signal)
{
    if (signal == SIGALRM && handled < 200)
        handled += write(sink, data, 1);
}

/* Likewise. It writes 200 bytes from handlers that interrupt other hooked calls. */
int handlers(void)
{
    sink = open("/dev/null", O_WRONLY);
    tick(write_in_handler, 200);
    while (handled < 200)
        CHECK(write(sink, data, 0) == 0);
    tick(SIG_IGN, 0);
    return 0;
}

static int idle[2];
static _Atomic int started, cleaned;

static void clean(void *unused) { cleaned += !unused; }

static void *block(void *way)
{
    pthread_cleanup_push(clean, NULL);
    started++;
    if (*(char *)way == 'r')
        started += read(idle[0], data, ten);
    else if (*(char *)way == 'f')
        started += fread(data, 1, ten, fdopen(idle[0], "r"));
    else
        select(0, NULL, NULL, NULL, NULL);
    pthread_cleanup_pop(0);
    return NULL;
}

int cancels(void)
{
    CHECK(pipe(idle) == 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, block, &"rfs"[i]);
        while (started <= i)
            sched_yield();
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(cleaned == 3);
    return 0;
}
