/* cali::Annotation for C: an attribute that its first value creates. */
#ifndef WRAPANNOTATION_H
#define WRAPANNOTATION_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct s_cali_Annotation {
    void *addr;
    int idtor;
} cali_Annotation;

/* These fill in the caller's struct, and return it. */
cali_Annotation *cali_Annotation_new(const char *name, cali_Annotation *annotation);
cali_Annotation *cali_Annotation_new_with_properties(const char *name, int properties, cali_Annotation *annotation);
void cali_Annotation_delete(cali_Annotation *annotation);

void cali_Annotation_begin_int(cali_Annotation *annotation, int value);
void cali_Annotation_begin_string(cali_Annotation *annotation, const char *value);
void cali_Annotation_set_int(cali_Annotation *annotation, int value);
void cali_Annotation_set_string(cali_Annotation *annotation, const char *value);
void cali_Annotation_end(cali_Annotation *annotation);

#ifdef __cplusplus
}
#endif

#endif
