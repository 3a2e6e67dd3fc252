/* Runs for the web page: page_scenes killed | crowded | hot | named NAME... */
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void rest(const char *region, int milliseconds) {
    hodo_begin(region);
    usleep(1000 * milliseconds);
    hodo_end(region);
}

static void *visit_once(void *unused) {
    rest("worker", 0);
    return unused;
}

static void descend(int levels) {
    hodo_begin("level");
    if (levels > 1) descend(levels - 1);
    hodo_end("level");
}

static void crowd(void) {
    char name[32];
    for (int visit = 0; visit < 300000; visit++) {
        snprintf(name, sizeof name, "step_%d", visit % 6000);
        hodo_begin(name);
        hodo_end(name);
    }
    descend(30);
    for (int count = 0; count < 300; count++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, visit_once, NULL) == 0) pthread_join(thread, NULL);
    }
    rest("long", 200);
}

static void spin(void) {
    static volatile double sum;
    hodo_begin("spin");
    while (clock() < CLOCKS_PER_SEC / 4) {
        for (int term = 1; term < 1000000; term++) sum += 1.0 / term; /* </script><!-- <b>hot</b> */
    }
    hodo_end("spin");
}

int main(int count, char **words) {
    if (count < 2) return 2;
    hodo_begin("main");
    if (strcmp(words[1], "crowded") == 0) crowd();
    if (strcmp(words[1], "hot") == 0) spin();
    if (strcmp(words[1], "killed") == 0) {
        rest("done", 10);
        hodo_begin("doomed");
        usleep(10000);
        raise(SIGKILL);
    }
    for (int index = 2; index < count; index++) {
        hodo_set_metadata_int(words[index], index);
        rest(words[index], 10);
        hodo_end(words[index]); /* The warning quotes the name. */
    }
    hodo_end("main");
    return 0;
}
