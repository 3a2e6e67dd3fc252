/* Gives Adiak some values. With `kill` it then dies; with `show` it flushes, and lists the names that Adiak has. */
#include <caliper/cali.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

void adiak_init(void *communicator);
void adiak_fini(void);
int adiak_namevalue(const char *name, int category, const char *subcategory, const char *format, ...);
void adiak_list_namevals(int version, int category,
                         void (*callback)(const char *, int, const char *, void *, void *, void *), void *argument);

static void show(const char *name, int category, const char *subcategory, void *value, void *type, void *argument) {
    (void)category, (void)subcategory, (void)type, (void)argument;
    if (!strcmp(name, "steps")) printf("steps=%ld\n", *(long *)value);
    if (!strcmp(name, "cali.channel")) printf("cali.channel=%s\n", *(char **)value);
}

int main(int count, char **words) {
    const char *solvers[] = {"cg", "amg"}, *mode = count > 1 ? words[1] : "";
    adiak_init(NULL);
    adiak_namevalue("problem", 2, NULL, "%s", "blast wave");
    adiak_namevalue("cells", 2, "mesh", "%ld", 5000000000L);
    adiak_namevalue("merit", 3, NULL, "%f", 0.123456789);
    adiak_namevalue("solvers", 2, NULL, "{%s}", solvers, 2);
    adiak_namevalue("private", 1001, NULL, "%d", -7);
    cali_set_global_int_byname("steps", 12);
    /* An annotation may have the name of one of Adiak's values. */
    cali_id_t problem = cali_create_attribute("problem", CALI_TYPE_STRING, CALI_ATTR_NESTED);
    cali_begin_string(problem, "first");
    cali_end(problem);
    CALI_MARK_BEGIN("main");
    CALI_MARK_END("main");
    if (!strcmp(mode, "kill")) raise(SIGKILL);
    if (!strcmp(mode, "show")) {
        cali_flush(0);
        adiak_list_namevals(1, 2, show, NULL);
    }
    adiak_fini();
    return 0;
}
