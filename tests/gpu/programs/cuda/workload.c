/* Known work for the doubles. Its arguments are steps, which it takes in order. */
#include "double.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REGION(name) for (int once = (hodo_begin(name), 1); once; once = (hodo_end(name), 0))

static char memory[4096];

static void launch(const char *name, uint64_t ns, cudaStream_t stream) {
    dim3 one = {1, 1, 1};
    cudaLaunchKernel(name, one, one, (void *[]){&ns}, 0, stream);
    cudaGetLastError();
}

static void *work(void *unused) {
    cudaStream_t stream;
    cudaSetDevice(1);
    cudaStreamCreate(&stream);
    REGION("worker") {
        for (int index = 0; index < 1000; index++) launch("work", 100 + index, stream);
    }
    cudaDeviceSynchronize();
    return unused;
}

static void known(void) {
    static const struct double_node graph[] = {{"first", 300}, {"second", 700}, {NULL, 0}};
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    REGION("setup") {
        cudaMemcpy(memory, memory, 4096, cudaMemcpyHostToDevice);
        cudaMemset(memory, 0, 512);
    }
    REGION("solve") {
        pthread_t threads[2];
        for (int index = 0; index < 2; index++) pthread_create(&threads[index], NULL, work, NULL);
        for (int step = 0; step < 3; step++) REGION("step") {
            launch("_Z4axpyPdi", 2000, NULL);
            launch("reduce", 500, stream);
        }
        for (int step = 0; step < 2; step++) cudaGraphLaunch((cudaGraphExec_t)graph, stream);
        for (int index = 0; index < 2; index++) pthread_join(threads[index], NULL);
    }
    REGION("finish") {
        cuLaunchKernel((CUfunction) "direct", 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&(uint64_t){900}}, NULL);
        cudaMemcpyPeer(memory, 1, memory, 0, 2048);
        cudaMemcpy(memory, memory, 1024, cudaMemcpyDeviceToHost);
        for (int index = 0; index < 2; index++) {
            double_drop();
            launch("dropped", 100, NULL);
        }
        double_leave_untimed();
        launch("untimed", 100, NULL);
        cudaDeviceSynchronize();
    }
}

/* One kernel of 1 µs, in a region of the same name. */
static void kernel(const char *name) {
    REGION(name) {
        launch(name, 1000, NULL);
        cudaDeviceSynchronize();
    }
}

static void late(void) { kernel("late"); }

/* What the real runtime does at exit, after the destructors of a CUPTI that was loaded later. */
static void unload(void) {
    CUmodule module;
    setenv("DOUBLE_CUPTI_IS_GONE", "1", 1);
    cuCtxSynchronize();
    cuModuleLoadData(&module, "");
    cuDevicePrimaryCtxReset(0);
}

static void in_child(void) {
    pid_t child = fork();
    if (child == 0) {
        REGION("child") cudaGetLastError();
        exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    double_require(status == 0, "the child exits");
}

static void await_flush(void) {
    for (int tries = 0; tries < 30000 && double_tool->pending(); tries++) usleep(1000);
}

static void say_what_is_loaded(void) {
    char line[4096];
    bool has_cupti = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps) exit(1);
    while (fgets(line, sizeof line, maps)) has_cupti |= strstr(line, "libcupti") != NULL;
    fclose(maps);
    puts(has_cupti ? "with CUPTI" : "without CUPTI");
}

/* Calls a function of rival.c. */
static void rival(const char *name) { ((void (*)(void))dlsym(dlopen("./rival", RTLD_NOW), name))(); }

int main(int count, char **steps) {
    while (*++steps) {
        const char *step = *steps;
        if (!strcmp(step, "init")) cudaSetDevice(0);
        else if (!strcmp(step, "cuInit")) cuInit(0);
        else if (!strcmp(step, "known")) known();
        else if (!strcmp(step, "endless")) launch("endless", 1000000000000, NULL);
        else if (!strcmp(step, "reset")) cudaDeviceReset();
        else if (!strcmp(step, "atexit")) atexit(late);
        else if (!strcmp(step, "unload")) atexit(unload);
        else if (!strcmp(step, "fork")) in_child();
        else if (!strcmp(step, "await-flush")) await_flush();
        else if (!strcmp(step, "kill")) raise(SIGKILL);
        else if (!strcmp(step, "fail")) double_tool->fail();
        else if (!strcmp(step, "loaded")) say_what_is_loaded();
        else if (!strncmp(step, "rival_", 6)) rival(step);
        else kernel(step);
    }
    return 0;
}
