// Every way to leave a function other than by its return.
#define _GNU_SOURCE
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "harmless.h"

static sigjmp_buf landing;
static ucontext_t scheduler, coroutine;
static int cleanups;

APART void t_after(void) { EFFECT(); }
APART void t_jumper(void) { EFFECT(); siglongjmp(landing, 1); }
APART void t_jumped_over(void) { t_jumper(); EFFECT(); }
APART void t_in_handler(void) { EFFECT(); }
APART void t_handler(int number) { t_in_handler(); if (number == SIGUSR2) t_jumper(); EFFECT(); }
APART void t_signalled(int number) { raise(number); t_after(); EFFECT(); }
APART void t_yield(void) { swapcontext(&coroutine, &scheduler); EFFECT(); }
APART void t_coroutine(void) { for (int i = 0; i < 9; i++) t_yield(); EFFECT(); }
APART void t_resume(void) { swapcontext(&scheduler, &coroutine); EFFECT(); }
APART void t_in_child(void) { EFFECT(); }
APART pid_t t_fork(void) { pid_t child = fork(); EFFECT(); return child; }
APART void t_leave_child(void) { EFFECT(); _exit(0); }
APART void t_vfork(void) {
#ifndef __clang_analyzer__
    if (vfork() == 0) t_leave_child();
#endif
    EFFECT();
}
APART void t_exit(void) { EFFECT(); exit(0); }
APART void t_end_thread(void *exits) { EFFECT(); if (exits) pthread_exit(exits); for (;;) pause(); }

static void clean_up(void *unused) { (void)unused; cleanups++; }

APART void *t_thread(void *exits) {
    pthread_cleanup_push(clean_up, NULL);
    t_end_thread(exits);
    pthread_cleanup_pop(0);
    return NULL;
}

APART void t_trace(void *wanted) {
    void *frames[32];
    int count = backtrace(frames, 32), found = 0;
    while (count--) found += frames[count] == wanted;
    CHECK(found == 1);
}
APART void t_traced(void *wanted) { t_trace(wanted); EFFECT(); }
APART static void trace(void) { t_traced(__builtin_return_address(0)); EFFECT(); }

static void reap(void) {
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

int main(void) {
    // Both lie above the frames that switch to them.
    char signal_stack[1 << 17], coroutine_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = t_handler, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = t_handler, .sa_flags = SA_ONSTACK}, NULL);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = coroutine_stack, .ss_size = sizeof coroutine_stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, t_coroutine, 0);
    for (volatile int i = 0; i < 10; i++) {
        if (!sigsetjmp(landing, 1)) t_jumped_over();
        t_signalled(SIGUSR1);
        if (!sigsetjmp(landing, 1)) t_signalled(SIGUSR2);
        t_resume();
        trace();
    }
    for (long exits = 0; exits < 2; exits++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, t_thread, (void *)exits);
        if (!exits) pthread_cancel(thread);
        pthread_join(thread, &result);
        CHECK(result == (exits ? (void *)exits : PTHREAD_CANCELED) && cleanups == exits + 1);
    }
    if (t_fork() == 0) {
        t_in_child();
        exit(0);
    }
    reap();
    t_vfork();
    reap();
    t_exit();
}
