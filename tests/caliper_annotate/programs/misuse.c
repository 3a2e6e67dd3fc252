/* Wrong calls, which must do no harm. */
#include <caliper/cali.h>
#include <caliper/cali_datatracker.h>
#include <caliper/wrapAnnotation.h>

#include <assert.h>
#include <errno.h>
#include <stdio.h>

static void invalid_id(cali_id_t id) {
    cali_begin(id);
    cali_begin_string(id, "x");
    cali_set_double(id, 1);
    cali_set(id, "x", 1);
    cali_end(id);
    assert(cali_variant_is_empty(cali_get(id)) && !cali_attribute_name(id) && cali_attribute_type(id) == CALI_TYPE_INV);
}

static void null_pointers(cali_id_t number) {
    cali_begin_phase(NULL);
    cali_end_phase(NULL);
    cali_set_string_byname("text", NULL);
    cali_set(number, NULL, 8);
    cali_push_snapshot(0, 3, NULL, NULL);
    cali_unpack_snapshot(NULL, NULL, NULL, NULL);
    cali_Annotation_begin_int(cali_Annotation_new("nowhere", NULL), 1);
    assert(cali_create_attribute_with_metadata("bare", CALI_TYPE_INT, 0, 2, NULL, NULL) != CALI_INV_ID);
    assert(cali_variant_is_empty(cali_find_first_in_snapshot(NULL, number, NULL)));
    assert(cali_variant_is_empty(cali_variant_unpack(NULL, NULL, NULL)));
    assert(!cali_variant_get_data(NULL) && !cali_get_current_region_or(NULL) && cali_prop2string(0, NULL, 99) == -1);
}

static void other_types(cali_id_t number) {
    const int narrow = -2;
    cali_set(number, &narrow, sizeof narrow);
    assert(cali_variant_to_int(cali_get(number), NULL) == -2);
    cali_set_string(number, "17");
    cali_set_string(number, "seventeen");
    assert(cali_variant_to_int(cali_get(number), NULL) == 17);
    cali_set_double(number, 3.9);
    assert(cali_variant_to_int(cali_get(number), NULL) == 3);
    cali_set_int_byname("text", 5);
    assert(cali_variant_eq(cali_get(cali_find_attribute("text")), cali_make_variant_from_string("5")));
}

int main(void) {
    errno = EDOM;
    cali_id_t number = cali_create_attribute("number", CALI_TYPE_INT, CALI_ATTR_ASVALUE);
    assert(cali_create_attribute("typeless", CALI_TYPE_INV, 0) == CALI_INV_ID);
    invalid_id(CALI_INV_ID);
    invalid_id(123456);
    invalid_id(UINT64_C(1) << 32);
    null_pointers(number);
    other_types(number);
    cali_end_byname("never begun");
    for (int turn = 0; turn < 2; ++turn) {
        CALI_DATATRACKER_TRACK(&number, sizeof number);
        CALI_DATATRACKER_UNTRACK(&number);
    }
    CALI_MARK_BEGIN("still counted");
    CALI_MARK_END("still counted");
    assert(errno == EDOM);
    puts("done");
    return 0;
}
