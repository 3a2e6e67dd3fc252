/* Annotated programs with known counts. The first argument names the scenario. */
#define _GNU_SOURCE
#include <errno.h>
#include <hodo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;

static void visit(const char *name, long count) {
    for (long i = 0; i < count; i++) {
        hodo_begin(name);
        hodo_end(name);
    }
}

static void nap(const char *name, int milliseconds) {
    hodo_begin(name);
    usleep(1000 * milliseconds);
    hodo_end(name);
}

static void say(const char *line) {
    puts(line);
    fflush(stdout);
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static volatile unsigned long sink;

__attribute__((noipa)) static void first_kernel(long steps) {
    while (steps--) sink += 3;
}

__attribute__((noipa)) static void second_kernel(long steps) {
    while (steps--) sink ^= steps;
}

static void burn(void (*kernel)(long), double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) kernel(500000);
}

static void *worker(void *count) {
    pthread_setname_np(pthread_self(), "worker");
    visit("task", (long)count);
    return NULL;
}

static void threads(long count, long visits) {
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, worker, (void *)visits) || pthread_join(thread, NULL)) exit(99);
    }
}

static void tree(void) {
    hodo_set_metadata("mesh", "coarse");
    hodo_set_metadata("mesh", "fine");
    hodo_set_metadata_int("cells", -4096);
    hodo_set_metadata_double("step", 0.1);
    hodo_begin("main");
    nap("wait", 10);
    nap("wait", 40);
    hodo_begin("solve");
    visit("wait", 7);
    hodo_end("solve");
    threads(2, 5);
    hodo_end("main");
}

static void names(void) {
    char buffer[16];
    for (int i = 0; i < 30000; i++) {
        snprintf(buffer, sizeof buffer, "level %d", i % 3);
        visit(buffer, 1);
    }
    for (char **name = arguments; *name; name++) visit(*name, 1);
}

static void deep(void) {
    for (int i = 0; i < atoi(arguments[0]); i++) hodo_begin("level");
    for (int i = 0; i < atoi(arguments[0]); i++) hodo_end("level");
    visit("after", 1);
}

static void mismatch(void) {
    hodo_end("never begun");
    hodo_begin("main");
    for (int i = 0; i < 5; i++) {
        hodo_begin("step");
        hodo_end("stpe");
    }
    hodo_end("main");
    visit("after", 2);
}

/* Ends in the way that the argument names, 50 ms into a region. */
static void die(void) {
    const char *how = arguments[0];
    hodo_begin("main");
    visit("step", 12345);
    hodo_begin("last");
    usleep(50000);
    if (!strcmp(how, "kill")) raise(SIGKILL);
    if (!strcmp(how, "segv")) *(volatile int *)sink = 1;
    if (!strcmp(how, "abort")) abort();
    if (!strcmp(how, "_exit")) _exit(3);
    if (!strcmp(how, "exec")) execl("/proc/self/exe", "scenarios", "visits", "2", (char *)NULL);
    exit(4);
}

/* Changes its metadata in each of many steps, and is killed. */
static void changing(void) {
    char text[300] = "";
    for (int step = 1; step <= 20000; step++) {
        memset(text, 'a' + step % 26, step / 100);
        hodo_set_metadata("text", text);
        hodo_set_metadata_int("step", step);
    }
    hodo_set_metadata("shrunk", text);
    hodo_set_metadata("shrunk", text + 1);
    hodo_set_metadata("shrunk", "short");
    raise(SIGKILL);
}

static void visits(void) { visit("step", atol(arguments[0])); }

static void many_threads(void) { threads(atol(arguments[0]), 2); }

static void children(void) {
    hodo_begin("main");
    visit("before", 3);
    for (int i = 0; i < atoi(arguments[0]); i++) {
        if (fork() == 0) {
            visit("child", 2);
            _exit(0);
        }
        wait(NULL);
    }
    hodo_end("main");
}

static void *name_new_regions(void *unused) {
    char name[32];
    for (long i = 0;; i++) {
        snprintf(name, sizeof name, "busy %ld", i % 20000);
        visit(name, 1);
    }
    return unused;
}

static void fork_beside_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, name_new_regions, NULL);
    children();
}

/* Does what a daemon does, and checks that the recorder leaves errno and descriptors alone. */
static void hostile(void) {
    char name[32];
    if (chdir("/") || clearenv()) exit(99);
    for (int i = 0; i < 3000; i++) {
        for (int descriptor = 3; descriptor < 16; descriptor++) close(descriptor);
        snprintf(name, sizeof name, "region %d", i);
        errno = EDOM;
        visit(name, 1);
        if (errno != EDOM) exit(1);
    }
    exit(dup(0) == 3 ? 0 : 2);
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int number) { signals_seen += number != 0; }

/* Exits with the number of signals that came in a short while. */
static void await_signals(void) {
    signal(SIGINT, count_signal);
    signal(SIGTERM, count_signal);
    hodo_begin("wait");
    say("ready");
    while (!signals_seen) usleep(100);
    for (int i = 0; i < 200; i++) usleep(1000);
    exit(signals_seen);
}

/* Stops halfway until its input ends. */
static void halfway(void) {
    hodo_begin("main");
    visit("step", 100);
    say("ready");
    while (getchar() != EOF) {}
    visit("step", 100);
    hodo_end("main");
    say("done");
}

/* Two kernels, each in its own region, which take turns every few microseconds. */
static void alternate(void) {
    for (double end = cpu_seconds() + 0.8; cpu_seconds() < end;) {
        for (int i = 0; i < 100; i++) {
            hodo_begin("first");
            first_kernel(20000);
            hodo_end("first");
            hodo_begin("second");
            second_kernel(20000);
            hodo_end("second");
        }
    }
}

static void phases(void) {
    burn(first_kernel, 0.1);
    sleep(2);
    burn(second_kernel, 0.1);
}

static void in_a_child(void) {
    if (fork() == 0) {
        burn(second_kernel, 0.3);
        exit(0);
    }
    wait(NULL);
}

static void resources(void) {
    size_t size = 64 << 20;
    char *memory = memset(malloc(size), 1, size);
    FILE *file = fopen("/dev/null", "w");
    fwrite(memory, 1, 8 << 20, file);
    fclose(file);
    burn(first_kernel, 0.4);
    free(memory);
}

static void on_timer(int number) { visit("handler", number != 0); }

static void reenter(void) {
    signal(SIGALRM, on_timer);
    ualarm(50, 50);
    visit("step", 3000000);
    ualarm(0, 0);
}

static void visit_new_regions(const char *prefix, int count) {
    char name[32];
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%s %d", prefix, i);
        visit(name, 1);
    }
}

static void *annotate_with_a_cancel_pending(void *unused) {
    pthread_cancel(pthread_self());
    visit_new_regions("region", 1000);
    pthread_testcancel();
    return unused;
}

static void cancel(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, annotate_with_a_cancel_pending, NULL);
    pthread_join(thread, &result);
    exit(result != PTHREAD_CANCELED);
}

static void nest_deeper(int number) {
    hodo_begin("handler");
    signals_seen += number != 0;
}

/* The handler makes a new call path each time, mostly while the program is inside malloc. */
static void handler_in_malloc(void) {
    threads(1, 1);
    signal(SIGALRM, nest_deeper);
    for (ualarm(100, 100); signals_seen < 500;) {
        void *volatile block = malloc(5000);
        free(block);
    }
    ualarm(0, 0);
}

static sigjmp_buf jump_target;

static void jump_back(int number) { siglongjmp(jump_target, number); }

static void jump(void) {
    static volatile int jumps;
    visit("step", 1);
    signal(SIGALRM, jump_back);
    if (sigsetjmp(jump_target, 1)) jumps++;
    if (jumps < 50) {
        ualarm(200, 0);
        visit("step", 1L << 60);
    }
    raise(SIGKILL);
}

static void killed_child(void) {
    pid_t child = fork();
    if (child == 0) nap("hang", 60000);
    usleep(800000);
    kill(child, SIGKILL);
    wait(NULL);
}

static void short_of_descriptors(void) {
    struct rlimit limit, none;
    getrlimit(RLIMIT_NOFILE, &limit);
    none = (struct rlimit){0, limit.rlim_max};
    visit("first", 1);
    setrlimit(RLIMIT_NOFILE, &none);
    visit_new_regions("starved", 1000);
    threads(1, 7);
    hodo_set_metadata("a name that is longer than any room that the regions have left", "starved");
    setrlimit(RLIMIT_NOFILE, &limit);
    usleep(50000);
    hodo_set_metadata("a name that is longer than any room that the regions have left", "later");
    visit_new_regions("later", 1000);
}

static void leak(void) {
    hodo_begin("main");
    for (int i = 0; i < 5000; i++) hodo_begin("leaked");
    hodo_end("main");
    visit("after", 100);
}

static void stray(void) {
    hodo_begin("recurse");
    hodo_end("stray");
    hodo_end("recurse");
    hodo_begin("recurse");
    visit("recurse", 1);
    hodo_end("recurse");
}

static void child_in_region(void) {
    hodo_begin("outer");
    in_a_child();
    hodo_end("outer");
}

/* Each name starts like the one before it, and ends at the very end of the readable memory or well before. */
static void prefixes(void) {
    long page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + page, page, PROT_NONE);
    for (int margin = 0; margin <= 32; margin += 32) {
        for (int step = 0; step < 40; step++) {
            int length = step < 20 ? step : 39 - step;
            char *name = memset(memory + page - margin - length - 1, 'x', length);
            name[length] = 0;
            visit(name, 5);
        }
    }
}

static int outside_main;

__attribute__((constructor)) static void before_main(int count, char **words) {
    outside_main = count > 1 && !strcmp(words[1], "lifetime");
    visit("before main", outside_main);
}

__attribute__((destructor)) static void after_main(void) { visit("after main", outside_main); }

static void lifetime(void) { visit(NULL, 1); }

#define SCENARIO(name) {#name, name}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(tree), SCENARIO(names), SCENARIO(deep), SCENARIO(mismatch), SCENARIO(die), SCENARIO(visits),
        SCENARIO(many_threads), SCENARIO(children), SCENARIO(fork_beside_threads), SCENARIO(hostile),
        SCENARIO(await_signals), SCENARIO(halfway), SCENARIO(alternate), SCENARIO(phases), SCENARIO(in_a_child),
        SCENARIO(resources), SCENARIO(reenter), SCENARIO(lifetime), SCENARIO(cancel), SCENARIO(handler_in_malloc),
        SCENARIO(jump), SCENARIO(killed_child), SCENARIO(short_of_descriptors), SCENARIO(leak), SCENARIO(stray),
        SCENARIO(child_in_region), SCENARIO(prefixes), SCENARIO(changing),
    };
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (!strcmp(words[1], scenarios[i].name)) {
            arguments = words + 2;
            scenarios[i].run();
            return 0;
        }
    }
    return 98;
}
