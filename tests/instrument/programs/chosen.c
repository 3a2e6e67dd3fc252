/* Calls each function a known number of times. Its arguments: plugins to open, call and close in turn. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define FOUR(x) x; x; x; x

static volatile long sink;
int library_work(int value);

KEEP void tiny(void) { sink++; }
KEEP void halo(void) { sink += 2; }
KEEP void early(void) { sink += 3; }
KEEP void real_name(void) { sink += 4; }
void other_name(void) __attribute__((alias("real_name")));

KEEP void solve(long rounds)
{
    for (long round = 0; round < rounds; round++) {
        FOUR(FOUR(sink += round));
    }
    halo();
    sink++;
}

/* What a compiler makes of a function that it clones or splits. */
KEEP static void cloned_once(void) __asm__("cloned.isra.0");
KEEP static void cloned_again(void) __asm__("cloned.constprop.1");
KEEP static void split_rest(void) __asm__("split.part.0");
static void cloned_once(void) { sink += 5; }
static void cloned_again(void) { sink += 6; }
static void split_rest(void) { sink += 7; }

KEEP void split(void)
{
    split_rest();
    sink++;
}

__asm__(".text\n.globl stub\n.type stub, %function\nstub: ret\n.size stub, . - stub\n"
        ".type stub_end, %function\nstub_end: ret\n.size stub_end, . - stub_end\n");

__attribute__((constructor)) static void construct(void) { early(); }

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 1;
}

int main(int count, char **words)
{
    for (int step = 0; step < 3; step++) {
        solve(setting("ROUNDS"));
    }
    for (long left = setting("TINY"); left > 0; left--) {
        tiny();
    }
    other_name();
    cloned_once();
    cloned_again();
    split();
    int result = library_work(library_work(1));
    for (int index = 1; index < count; index++) {
        void *plugin = dlopen(words[index], RTLD_NOW);
        int (*work)(int) = plugin ? (int (*)(int))dlsym(plugin, "plugin_work") : NULL;
        if (!work) {
            return 3;
        }
        result = work(result);
        dlclose(plugin);
    }
    printf("%d\n", result);
    return 0;
}
