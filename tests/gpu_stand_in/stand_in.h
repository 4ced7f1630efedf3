// What the driver's files share. Functions named cu... are NVIDIA's API; those named stand_in_... are for sitecustomize.py.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Pointer;

enum {
    OK = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    ILLEGAL_ADDRESS = 700,
    NOT_SUPPORTED = 801,
};

// Prints the line that fails the test, and returns the error.
int complain(int error, const char *call, const char *problem);

// OK if the calling thread has a current context, and that is alive.
int context_status(const char *call);

#define REQUIRE_CONTEXT()                      \
    do {                                       \
        int status = context_status(__func__); \
        if (status != OK) return status;       \
    } while (0)

static inline int setting(const char *name) { return atoi(getenv(name)); }
