/* Calls functions in every way before and after they are hooked. The argument is what a preloaded wrapper adds. */
#include "check.h"

#include <errno.h>
#include <string.h>

int answer(int), answer_from_inside(int), indirect(int), versioned(int), client_answer(int), client_versioned(int);
void *client_address(void);
int missing(int) __attribute__((weak));

int (*volatile kept)(int) = answer;
int (*volatile changed)(int) = answer;
static int negate(int argument) { return -argument; }

__attribute__((noinline)) static void *address(void) { return (void *)answer; }
static void *(*volatile take_address)(void) = address;
int (*volatile first_set)(int);

static int read_only_mappings(void)
{
    char line[4096];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, " r--p ") && strchr(line, '/'))
            count++;
    fclose(maps);
    return count;
}

/* A compiler may keep an address in a register for a whole function, so each stage has its own. */
__attribute__((noinline)) static void with_one_table(int plain)
{
    EXPECT(answer(0), plain + 1000);
    EXPECT(client_answer(0), plain + 1000);
    EXPECT(answer_from_inside(0), plain + 1000);
    EXPECT(kept(0), plain + 1000);
    EXPECT(changed(5), -5);
    EXPECT(take_address() == client_address() && take_address() == (void *)kept, 1);
    EXPECT(indirect(0), 1002);
    EXPECT(client_versioned(0), 1003);
    EXPECT(versioned(0), 1004);
    EXPECT(missing == NULL, 1);
    first_set = ffs;
    EXPECT(first_set(4), 1003);
    EXPECT(probe_own_call(4), 3);
}

__attribute__((noinline)) static void with_two_tables(int plain)
{
    EXPECT(answer(0), plain + 21000);
    EXPECT(client_answer(0), plain + 21000);
    EXPECT(kept(0), plain + 21000);
    EXPECT(probe_misses(), 0);
}

int main(int count, char **arguments)
{
    int plain = 1 + (count > 1 ? atoi(arguments[1]) : 0);
    EXPECT(client_answer(0), plain);
    changed = negate;
    int before = read_only_mappings();

    errno = EDOM;
    probe_install(1);
    probe_install(1);
    EXPECT(errno, EDOM);
    EXPECT(read_only_mappings(), before);
    with_one_table(plain);
    probe_install(2);
    with_two_tables(plain);
}
