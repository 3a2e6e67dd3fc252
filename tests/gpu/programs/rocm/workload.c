/* Runs the scene that its argument names. It is also a library, for a program that loads HIP late. */
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static void *solve(void *device) {
    hipStream_t stream = NULL;
    hipSetDevice((int)(intptr_t)device);
    hipStreamCreate(&stream);
    hipFunction_t axpy = kernel("_Z4axpyPfi"), reduce = kernel("reduce");
    hodo_begin("solve");
    for (int step = 0; step < 5; step++) {
        hodo_begin("step");
        launch(axpy, 10, device ? 400000 : 200000, stream);
        hodo_end("step");
    }
    launch(reduce, 1, 1000000, stream);
    hipMemcpyAsync(NULL, NULL, 1 << 17, hipMemcpyDeviceToHost, stream);
    hodo_end("solve");
    hodo_begin("wait");
    hipStreamSynchronize(stream);
    hodo_end("wait");
    return NULL;
}

static void replay(void) {
    hodo_begin("setup");
    hipMemsetD32(NULL, 0, 1024);
    hipMemcpy(NULL, NULL, 1 << 20, hipMemcpyHostToDevice);
    hipMemcpy(NULL, NULL, 64, hipMemcpyDeviceToHost);
    hodo_end("setup");
    pthread_t threads[2];
    for (intptr_t device = 0; device < 2; device++) pthread_create(&threads[device], NULL, solve, (void *)device);
    for (int device = 0; device < 2; device++) pthread_join(threads[device], NULL);
}

static int has_succeeded(pid_t child) {
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}

/* Many short kernels. */
static void burst(long count) {
    hipFunction_t tiny = kernel("tiny");
    hodo_begin("burst");
    for (long done = 1; done <= count; done++) {
        launch(tiny, 10, 10, NULL);
        if (done % 1000 == 0 || done == count) hipStreamSynchronize(NULL);
    }
    hodo_end("burst");
}

int main(int count, char **words) {
    const char *scene = count > 1 ? words[1] : "";
    if (!strcmp(scene, "burst") && count > 2) return burst(atol(words[2])), 0;
    if (!strcmp(scene, "fork-first")) {
        pid_t child = fork();
        if (child) return !has_succeeded(child);
    }
    replay();
    if (!strcmp(scene, "fork-last")) {
        pid_t child = fork();
        return child && !has_succeeded(child);
    }
    if (!strcmp(scene, "linger")) {
        if (write(STDOUT_FILENO, "ready\n", 6) == 6) pause();
    }
    return 0;
}
