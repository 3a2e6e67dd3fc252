// The tests instrument every function whose name starts with t_.
#pragma once
#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

// Keeps a function from being too short or pure, and a call before it from being a tail call.
static volatile long effect;
#define EFFECT() (void)(effect = effect + 1)
