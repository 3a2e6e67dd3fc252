/* Prints what the variant and type functions answer. Caliper 2.15 prints the same. */
#include <caliper/cali.h>

#include <inttypes.h>
#include <stdio.h>

static void describe(cali_variant_t v) {
    bool ok[6];
    int small = cali_variant_to_int(v, &ok[0]);
    int64_t wide = cali_variant_to_int64(v, &ok[1]);
    uint64_t natural = cali_variant_to_uint(v, &ok[2]);
    double real = cali_variant_to_double(v, &ok[3]);
    bool truth = cali_variant_to_bool(v, &ok[4]);
    cali_attr_type type = cali_variant_to_type(v, &ok[5]);
    printf("%s head=%" PRIx64 " size=%zu empty=%d as=%d,%" PRId64 ",%" PRIu64 ",%g,%d,%d ok=",
           cali_type2string(cali_variant_get_type(v)), v.type_and_size, cali_variant_get_size(v),
           cali_variant_is_empty(v), small, wide, natural, real, truth, (int) type);
    for (int index = 0; index < 6; ++index) printf("%d", ok[index]);

    unsigned char packed[20];
    size_t length = cali_variant_pack(v, packed), used = 1;
    cali_variant_t back = cali_variant_unpack(packed, &used, &ok[0]);
    printf(" round-trip=%d\n", ok[0] && used == length + 1 && cali_variant_eq(v, back));
}

static char order(cali_variant_t left, cali_variant_t right) {
    int sign = cali_variant_compare(left, right);
    return sign < 0 ? '<' : sign > 0 ? '>' : '=';
}

int main(void) {
    uint64_t address = 0xbeef;
    char text[] = "hello";
    const cali_variant_t all[] = {
        cali_make_empty_variant(),
        cali_make_variant(CALI_TYPE_USR, "a\0b", 3),
        cali_make_variant_from_int(-7),
        cali_make_variant_from_int64(INT64_C(1) << 30),
        cali_make_variant_from_uint(0),
        cali_make_variant_from_uint(UINT64_MAX),
        cali_make_variant(CALI_TYPE_STRING, "", 0),
        cali_make_variant(CALI_TYPE_STRING, text, 4),
        cali_make_variant_from_string(text),
        cali_make_variant_from_string("hello"),
        cali_make_variant(CALI_TYPE_ADDR, &address, sizeof address),
        cali_make_variant_from_double(2.75),
        cali_make_variant_from_bool(false),
        cali_make_variant_from_bool(true),
        cali_make_variant_from_type(CALI_TYPE_DOUBLE),
        cali_make_variant_from_ptr(text),
    };
    const size_t count = sizeof all / sizeof *all;
    for (size_t index = 0; index < count; ++index) describe(all[index]);
    for (size_t row = 0; row < count; ++row) {
        for (size_t column = 0; column < count; ++column) putchar(order(all[row], all[column]));
        putchar(' ');
        for (size_t column = 0; column < count; ++column) putchar(cali_variant_eq(all[row], all[column]) ? 'x' : '.');
        putchar('\n');
    }
    printf("data %d %g, pointer %d %d\n", cali_variant_get_data(&all[8]) == text,
           *(const double *) cali_variant_get_data(&all[11]), cali_variant_get_ptr(all[15]) == text,
           cali_variant_get_ptr(all[8]) == NULL);

    bool ok = true;
    const unsigned char unknown_type[] = {42, 0};
    cali_variant_unpack(unknown_type, NULL, &ok);
    printf("unknown type: %d\n", ok);

    char list[80];
    int length = cali_prop2string(CALI_ATTR_NESTED | CALI_ATTR_SCOPE_PROCESS | CALI_ATTR_LEVEL_4, list, sizeof list);
    printf("%d %s %d", length, list, cali_string2prop(list));
    printf(" %d\n", cali_prop2string(CALI_ATTR_NESTED, list, 5));
    printf("%d %d %d\n", cali_string2prop("hidden,asvalue"), cali_string2type("addr"), cali_string2type("float"));
    printf("initialized: %d\n", cali_is_initialized());
    return 0;
}
