/* cali::ScopeAnnotation for C: a region that is ended without naming it again. */
#ifndef WRAPSCOPEANNOTATION_H
#define WRAPSCOPEANNOTATION_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct s_cali_ScopeAnnotation {
    void *addr;
    int idtor;
} cali_ScopeAnnotation;

/* Fills in the caller's struct, and returns it. */
cali_ScopeAnnotation *cali_ScopeAnnotation_begin(const char *name, cali_ScopeAnnotation *scope);
void cali_ScopeAnnotation_end(cali_ScopeAnnotation *scope);

#ifdef __cplusplus
}
#endif

#endif
