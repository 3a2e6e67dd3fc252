/* The annotation macros. */
#ifndef CALI_CALI_MACROS_H
#define CALI_CALI_MACROS_H

#include "cali_functions.h"

/* A region. Each of these is an expression. */
#define CALI_MARK_BEGIN(name) cali_begin_region(name)
#define CALI_MARK_END(name) cali_end_region(name)
#define CALI_MARK_FUNCTION_BEGIN cali_begin_region(__func__)
#define CALI_MARK_FUNCTION_END cali_end_region(__func__)
#define CALI_MARK_PHASE_BEGIN(name) cali_begin_phase(name)
#define CALI_MARK_PHASE_END(name) cali_end_phase(name)
#define CALI_MARK_COMM_REGION_BEGIN(name) cali_begin_comm_region(name)
#define CALI_MARK_COMM_REGION_END(name) cali_end_comm_region(name)

/* A region around one statement. It opens no scope, so the statement may be a declaration. */
#define CALI_WRAP_STATEMENT(name, statement) \
    cali_begin_region(name);                 \
    statement;                               \
    cali_end_region(name)

/* A loop and its numbered iterations; `token` is any identifier that ties them together. The begin is a statement
 * first, so that it may follow a label. */
#define CALI_MARK_LOOP_BEGIN(token, name) \
    (void) 0;                             \
    cali_id_t cali_iteration_id_##token CALI_MAY_BE_UNUSED = cali_ext_begin_loop(name)
#define CALI_MARK_LOOP_END(token) cali_ext_end_loop()
#define CALI_MARK_ITERATION_BEGIN(token, number) cali_begin_int(cali_iteration_id_##token, (int) (number))
#define CALI_MARK_ITERATION_END(token) cali_end(cali_iteration_id_##token)

#ifdef __GNUC__
#define CALI_MAY_BE_UNUSED __attribute__((unused))
#else
#define CALI_MAY_BE_UNUSED
#endif

#ifdef __cplusplus

#include "Annotation.h"

#define CALI_CONCAT_(prefix, suffix) prefix##suffix
#define CALI_CREATE_VAR_NAME(prefix, suffix) CALI_CONCAT_(prefix, suffix)

/* A region from here to the end of the scope. */
#define CALI_CXX_MARK_FUNCTION ::cali::Function CALI_CREATE_VAR_NAME(cali_function_, __LINE__)(__func__)
#define CALI_CXX_MARK_SCOPE(name) ::cali::ScopeAnnotation CALI_CREATE_VAR_NAME(cali_scope_, __LINE__)(name)

/* A loop that ends with its scope at the latest. Each iteration ends with its own. */
#define CALI_CXX_MARK_LOOP_BEGIN(token, name) ::cali::Loop cali_loop_named_##token(name)
#define CALI_CXX_MARK_LOOP_END(token) cali_loop_named_##token.end()
#define CALI_CXX_MARK_LOOP_ITERATION(token, number) \
    ::cali::Loop::Iteration cali_iteration_of_##token(cali_loop_named_##token.iteration(static_cast<int>(number)))

#endif

#endif
