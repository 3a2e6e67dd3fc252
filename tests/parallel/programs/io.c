/* File I/O of known sizes, and calls that only look like it. It checks its own results. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define REGION(work) (hodo_begin(#work), work(), hodo_end(#work))

static char data[4096];
static int shared;
/* Unknown to the compiler, so that a fortified build checks it. */
static volatile size_t hundred = 100;

static void posix(void) {
    struct iovec parts[] = {{data, 10}, {data, 20}};
    int file = open("posix", O_CREAT | O_RDWR, 0600);
    for (int i = 0; i < 3; i++) CHECK(write(file, data, 1000) == 1000);
    CHECK(pwrite(file, data, 7, 0) == 7 && writev(file, parts, 2) == 30 && fsync(file) == 0);
    CHECK(pread(file, data, hundred, 2990) == 40 && preadv(file, parts, 2, 0) == 30);
    CHECK(lseek(file, 0, SEEK_SET) == 0 && read(file, data, hundred) == 100);
    errno = 0;
    CHECK(pread(file, data, 1, -1) == -1 && errno == EINVAL);
    errno = EDOM;
    CHECK(close(file) == 0 && errno == EDOM);
}

static void streams(void) {
    /* More integers and more numbers than there are registers for. */
#define MANY "%d %d %d %d %d %d %d %d %s %g %g %g %g %g %g %g %g %g %g %Lg\n", 1, 2, 3, 4, 5, 6, 7, 8, "nine", \
             .1, .2, .3, .4, .5, .6, .7, .8, .9, 1.5, 2.5L
    char wanted[128], line[128], *rest = NULL;
    size_t room = 0;
    int number = 0;
    FILE *file = fopen("streams", "w+");
    CHECK(file && snprintf(wanted, sizeof wanted, MANY) == 65 && fprintf(file, MANY) == 65);
    CHECK(fputs("42 and the rest\n", file) >= 0 && fputc('x', file) == 'x' && fwrite(data, 4, 25, file) == 25);
    CHECK(fflush(file) == 0 && fseek(file, 0, SEEK_SET) == 0);
    CHECK(fgets(line, (int)hundred, file) && !strcmp(line, wanted));
    CHECK(fscanf(file, "%d", &number) == 1 && number == 42 && getdelim(&rest, &room, '\n', file) == 14);
    CHECK(ungetc(fgetc(file), file) == 'x' && fread(data, 1, 2 * hundred, file) == 101 && fclose(file) == 0);
    free(rest);
}

static void no_files(void) {
    int ends[2], pair[2];
    CHECK(pipe(ends) == 0 && write(ends[1], data, 5) == 5 && read(ends[0], data, 5) == 5);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && write(pair[0], data, 5) == 5 && read(pair[1], data, 5) == 5);
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(terminal < 0 || write(terminal, data, 1) == 1);
    FILE *memory = fmemopen(data, sizeof data, "w");
    errno = EDOM;
    CHECK(memory && fprintf(memory, "%d", 1) == 1 && errno == EDOM && fclose(memory) == 0);
    CHECK(printf("%s %d\n", "through a pipe", 1) == 17 && fflush(stdout) == 0);
}

/* One number is a file, a pipe, a file and a pipe. */
static void reuse(void) {
    int ends[2], file = open("reuse", O_CREAT | O_WRONLY, 0600), copy = dup(file);
    CHECK(pipe(ends) == 0 && write(file, data, 1) == 1);
    CHECK(dup2(ends[1], file) == file && write(file, data, 10) == 10);
    CHECK(dup2(copy, file) == file && write(file, data, 100) == 100);
    CHECK(close(file) == 0 && fcntl(ends[1], F_DUPFD, file) == file && write(file, data, 1000) == 1000);
}

static void child_redirects(void) {
    int status = -1;
#ifndef __clang_analyzer__ /* It rightly objects, but programs do this. */
    pid_t child = vfork();
    if (child == 0) _exit(dup2(shared, STDOUT_FILENO) < 0 || write(STDOUT_FILENO, data, 1) != 1 || close(shared));
    waitpid(child, &status, 0);
#endif
    CHECK(status == 0 && write(STDOUT_FILENO, "parent\n", 7) == 7 && write(shared, data, 3) == 3);
}

static void write_in_handler(int number) { CHECK(write(shared, data, 9) == 9 && number == SIGUSR1); }

static void handler(void) { CHECK(signal(SIGUSR1, write_in_handler) != SIG_ERR && raise(SIGUSR1) == 0); }

static void *write_when_cancelled(void *stream) {
    pthread_cancel(pthread_self());
    return (stream ? fprintf(stream, "%d", 1) : write(shared, data, 1)) ? NULL : data;
}

static void cancelled(void) {
    FILE *stream = fdopen(shared, "w");
    CHECK(stream && setvbuf(stream, NULL, _IONBF, 0) == 0);
    for (int variadic = 0; variadic < 2; variadic++) {
        pthread_t thread;
        void *result = NULL;
        CHECK(!pthread_create(&thread, NULL, write_when_cancelled, variadic ? stream : NULL));
        CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
    }
    CHECK(dprintf(shared, "%d", 12) == 2 && fclose(stream) == 0);
}

int main(void) {
    shared = open("shared", O_CREAT | O_WRONLY, 0600);
    REGION(posix);
    REGION(streams);
    REGION(no_files);
    REGION(reuse);
    REGION(child_redirects);
    REGION(handler);
    REGION(cancelled);
    return 0;
}
