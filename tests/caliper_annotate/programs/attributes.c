/* Prints what attributes are and hold. Caliper 2.15 prints the same. */
#include <caliper/cali.h>
#include <caliper/wrapAnnotation.h>
#include <caliper/wrapScopeAnnotation.h>

#include <pthread.h>
#include <stdio.h>

extern cali_id_t cali_class_aggregatable_attr_id;

static void show(const char *name) {
    cali_id_t id = cali_find_attribute(name);
    cali_variant_t value = cali_get(id);
    printf("%s: %s %d ", cali_attribute_name(id), cali_type2string(cali_attribute_type(id)),
           cali_attribute_properties(id));
    if (cali_variant_is_empty(value))
        puts("(empty)");
    else if (cali_variant_get_type(value) == CALI_TYPE_STRING)
        puts((const char *) cali_variant_get_data(&value));
    else
        printf("%g\n", cali_variant_to_double(value, NULL));
}

static void *look_from_another_thread(void *unused) {
    show("shared");
    show("stack");
    puts(cali_get_current_region_or("no region"));
    return unused;
}

int main(void) {
    cali_id_t stack = cali_create_attribute("stack", CALI_TYPE_INT, CALI_ATTR_DEFAULT);
    printf("same: %d, missing: %d\n", stack == cali_create_attribute("stack", CALI_TYPE_STRING, CALI_ATTR_NESTED),
           cali_find_attribute("missing") == CALI_INV_ID);
    cali_begin_int(stack, 1);
    cali_begin_int(stack, 2);
    cali_set_int(stack, 3);
    show("stack");
    cali_end(stack);
    show("stack");

    double weight = 0.5;
    cali_variant_t yes = cali_make_variant_from_bool(true);
    cali_set(cali_create_attribute_with_metadata("weight", CALI_TYPE_DOUBLE, CALI_ATTR_ASVALUE, 1,
                                                 &cali_class_aggregatable_attr_id, &yes),
             &weight, sizeof weight);
    cali_set_int(cali_create_attribute("shared", CALI_TYPE_INT, CALI_ATTR_SCOPE_PROCESS), 8);
    cali_begin_byname("flag");
    cali_begin_double_byname("ratio", 1.5);
    cali_set_string_byname("mode", "first");
    cali_set_string_byname("mode", "second");
    cali_set_int_byname("size", -4);
    cali_set_global_uint_byname("seed", 12);
    cali_set_global_double_byname("tolerance", 0.25);
    const char *names[] = {"weight", "flag", "ratio", "mode", "size", "seed", "tolerance", "comm.region", NULL};
    for (const char **name = names; *name; ++name) show(*name);

    char buffer[16] = "outer";
    CALI_MARK_PHASE_BEGIN(buffer);
    const char *kept = cali_get_current_region_or("none");
    strcpy(buffer, "inner");
    CALI_MARK_BEGIN(buffer);
    CALI_MARK_LOOP_BEGIN(rows, "rows");
    CALI_MARK_ITERATION_BEGIN(rows, 9);
    show("phase");
    show("region");
    show("loop");
    show("iteration#rows");
    printf("%s, then %s\n", kept, cali_get_current_region_or("none"));
    pthread_t thread;
    pthread_create(&thread, NULL, look_from_another_thread, NULL);
    pthread_join(thread, NULL);
    CALI_MARK_ITERATION_END(rows);
    CALI_MARK_LOOP_END(rows);
    CALI_MARK_END("inner");
    CALI_MARK_PHASE_END("outer");
    show("iteration#rows");
    cali_end_byname("ratio");
    show("ratio");

    cali_Annotation level;
    cali_ScopeAnnotation scope;
    cali_Annotation_begin_int(cali_Annotation_new_with_properties("level", CALI_ATTR_NESTED, &level), 5);
    cali_Annotation_set_int(&level, 6);
    cali_ScopeAnnotation_begin("scoped", &scope);
    show("level");
    show("region");
    cali_ScopeAnnotation_end(&scope);
    cali_Annotation_end(&level);
    cali_Annotation_delete(&level);
    show("level");
    show("region");
    return 0;
}
