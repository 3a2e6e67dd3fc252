/* Stands in for Adiak, which has no package: the functions that hodo and adiak_client.c use, for a few types. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef union Value {
    long whole;
    int small;
    double real;
    void *pointer;
} Value;

typedef struct Type {
    int code, scale, elements, subtype_count;
    struct Type **subtypes;
} Type;

typedef void Callback(const char *, int, const char *, Value *, Type *, void *);

enum { ALL = 1, CONTROL = 4 };

static Type text = {.code = 9}, *texts[] = {&text};
static struct Kind {
    Type type;
    const char *format, *name;
} kinds[] = {{{.code = 1}, "%ld", "long"},  {{.code = 2}, "%lu", "unsigned long"},
             {{.code = 3}, "%d", "int"},    {{.code = 5}, "%f", "double"},
             {{.code = 9}, "%s", "string"}, {{14, 0, 2, 1, texts}, "{%s}", "list of string"}};

static struct Pair {
    char *name, *subcategory;
    int category;
    Value value, items[2];
    Type *type;
} pairs[32];
static int pair_count;
static Callback *listener;
static void *listener_argument;

void adiak_init(void *communicator) { (void)communicator; }

void adiak_fini(void) {
    if (listener) listener("fini", CONTROL, NULL, &(Value){0}, &kinds[2].type, listener_argument);
}

/* A list has two items. */
int adiak_namevalue(const char *name, int category, const char *subcategory, const char *format, ...) {
    struct Kind *kind = kinds;
    while (strcmp(kind->format, format)) kind++;
    struct Pair *pair = &pairs[pair_count++];
    *pair = (struct Pair){strdup(name), subcategory ? strdup(subcategory) : NULL, category, .type = &kind->type};
    va_list list;
    va_start(list, format);
    switch (format[1]) {
    case 'l': pair->value.whole = va_arg(list, long); break;
    case 'd': pair->value.small = va_arg(list, int); break;
    case 'f': pair->value.real = va_arg(list, double); break;
    case 's': pair->value.pointer = strdup(va_arg(list, char *)); break;
    default: pair->value.pointer = memcpy(pair->items, va_arg(list, char **), sizeof pair->items);
    }
    va_end(list);
    if (listener) listener(name, category, subcategory, &pair->value, pair->type, listener_argument);
    return 0;
}

void adiak_register_cb(int version, int category, Callback *callback, int on_all_ranks, void *argument) {
    if (version != 1 || category != ALL || on_all_ranks) abort();
    listener = callback, listener_argument = argument;
}

void adiak_list_namevals(int version, int category, Callback *callback, void *argument) {
    for (struct Pair *pair = pairs; version == 1 && pair < pairs + pair_count; pair++) {
        if (category == ALL || category == pair->category) {
            callback(pair->name, pair->category, pair->subcategory, &pair->value, pair->type, argument);
        }
    }
}

char *adiak_type_to_string(Type *type, int in_words) {
    return strdup(in_words ? ((struct Kind *)type)->name : ((struct Kind *)type)->format);
}
