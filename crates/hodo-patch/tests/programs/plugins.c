/* Loads libraries after the hooks are in. The argument names the scenario. */
#include "check.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *open_plugin(const char *name);
int (*registered)(int);

static void search(int by_symbol)
{
    const char *names[] = { "libplugin.so", "$ORIGIN/plugins/libplugin.so", "./lib/plugins/libplugin.so" };
    for (int i = 0; i < 3; i++) {
        void *plugin = open_plugin(names[i]);
        EXPECT(plugin != NULL && dlerror() == NULL, 1);
        EXPECT(by_symbol ? call(plugin, "plugin_answer") : registered(0), 1001);
        dlclose(plugin);
        EXPECT(dlopen(names[2], RTLD_LAZY | RTLD_NOLOAD) == NULL, 1);
    }
    EXPECT(dlopen("libplugin.so", RTLD_LAZY) == NULL, 1);
    EXPECT(strstr(dlerror(), "libplugin.so: cannot open") != NULL, 1);
    EXPECT(dlsym(dlopen(NULL, RTLD_LAZY), "registered") == &registered, 1);
}

static void rivals(void)
{
    void *first = dlopen("./libclient5.so", RTLD_LAZY);
    EXPECT(call(first, "client_private"), 1005);
    void *second = dlopen("./libclient6.so", RTLD_NOW);
    EXPECT(call(second, "client_private"), 6);
    EXPECT(probe_misses(), 1);
    dlclose(second);
    EXPECT(call(second = dlopen("./libclient6.so", RTLD_LAZY), "client_private"), 6);
    EXPECT(probe_misses(), 2);
    dlclose(second);
    dlclose(first);
    EXPECT(call(dlopen("./libclient6.so", RTLD_LAZY), "client_private"), 1006);
}

static void *load_often(void *name)
{
    for (int i = 0; i < 100; i++) {
        void *library = dlopen(name, i % 2 ? RTLD_LAZY : RTLD_NOW);
        EXPECT(call(library, "client_answer") % 20000, 1001);
        dlclose(library);
    }
    return NULL;
}

static void *install_again(void *unused)
{
    for (int i = 0; i < 2000; i++)
        probe_install(1);
    return unused;
}

static void threads(void)
{
    char *names[] = { "./copy0.so", "./copy1.so", "./copy2.so", "./copy0.so" };
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, load_often, names[i]);
    probe_install(2);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);

    pthread_create(&workers[0], NULL, install_again, NULL);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0)
            _exit(call(dlopen(names[0], RTLD_LAZY), "client_answer") != 21001);
        wait(&status);
        EXPECT(status, 0);
    }
    pthread_join(workers[0], NULL);
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[count - 1];
    alarm(60);
    probe_install(1);
    if (!strcmp(scenario, "registering") || !strcmp(scenario, "by-symbol"))
        search(!strcmp(scenario, "by-symbol"));
    else if (!strcmp(scenario, "rivals"))
        rivals();
    else if (!strcmp(scenario, "threads"))
        threads();
    else if (!strcmp(scenario, "deep"))
        EXPECT(call(dlopen("./libclient6.so", RTLD_LAZY | RTLD_DEEPBIND), "client_private"), 1006);
    else
        return 2;
}
