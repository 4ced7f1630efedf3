// The device, its one context, streams and events, and how a program finds the driver's functions.
#include "stand_in.h"

#include <dlfcn.h>
#include <stdint.h>

int complain(int error, const char *call, const char *problem) {
    fprintf(stderr, "stand-in: %s %s\n", call, problem);
    return error;
}

// The device.

enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76, UUID_BYTES = 16 };

int cuInit(int flags) { return OK; }
int cuDriverGetVersion(int *version) { *version = setting("STAND_IN_VERSION"); return OK; }
int cuDeviceGetCount(int *count) { *count = 1; return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = 0; return OK; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Stand-in"); return OK; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, 1, UUID_BYTES); return OK; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    switch (attribute) {
        case COMPUTE_CAPABILITY_MAJOR: *value = setting("STAND_IN_CAPABILITY") / 10; break;
        case COMPUTE_CAPABILITY_MINOR: *value = setting("STAND_IN_CAPABILITY") % 10; break;
        default: *value = 1;
    }
    return OK;
}

// The context. Each thread has a stack of contexts, whose top is current; with one context, its depth says it all.

static char context[64];
static __thread int depth;
static int is_dead;

void stand_in_kill_context(void) { is_dead = 1; }

int context_status(const char *call) {
    if (!depth) return complain(INVALID_CONTEXT, call, "was called with no current context");
    return is_dead ? ILLEGAL_ADDRESS : OK;
}

int cuDevicePrimaryCtxRetain(Pointer *out, int device) { *out = context; return OK; }
int cuDevicePrimaryCtxRelease(int device) { return OK; }
int cuCtxGetCurrent(Pointer *out) { *out = depth ? context : NULL; return OK; }
int cuCtxPushCurrent(Pointer given) { depth++; return OK; }
int cuCtxGetDevice(int *device) { REQUIRE_CONTEXT(); *device = 0; return OK; }
int cuCtxGetDevice_v2(int *device, Pointer given) { *device = 0; return OK; }
int cuCtxSynchronize(void) { return context_status(__func__); }

int cuCtxSetCurrent(Pointer given) {
    if (given && !depth) depth++;
    if (!given && depth) depth--;
    return OK;
}

int cuCtxPopCurrent(Pointer *out) {
    REQUIRE_CONTEXT();
    if (out) *out = context;
    depth--;
    return OK;
}

// Streams and events. All work has finished by the time its call returns, so there is never anything to wait for.

int cuStreamCreate(Pointer *out, int flags) { REQUIRE_CONTEXT(); *out = malloc(1); return OK; }
int cuStreamCreateWithPriority(Pointer *out, int flags, int priority) { return cuStreamCreate(out, flags); }
int cuStreamSynchronize(Pointer stream) { return context_status(__func__); }
int cuStreamDestroy(Pointer stream) { return OK; }
int cuStreamGetCtx(Pointer stream, Pointer *out) { *out = context; return OK; }

int cuStreamGetCtx_v2(Pointer stream, Pointer *out, Pointer *green_context) {
    if (green_context) *green_context = NULL;
    return cuStreamGetCtx(stream, out);
}

int cuEventCreate(Pointer *out, int flags) { REQUIRE_CONTEXT(); *out = malloc(1); return OK; }
int cuEventRecord(Pointer event, Pointer stream) { return context_status(__func__); }
int cuEventSynchronize(Pointer event) { return context_status(__func__); }
int cuEventDestroy(Pointer event) { return OK; }

// Errors, and looking functions up.

int cuGetErrorName(int error, char **name) { *name = "STAND_IN_ERROR"; return OK; }
int cuGetErrorString(int error, char **text) { *text = "an error from the stand-in driver"; return OK; }

static int missing(void) { return complain(NOT_SUPPORTED, "a driver call", "is not implemented"); }

int cuGetProcAddress_v2(const char *name, Pointer *out, int version, uint64_t flags, int *status) {
    Dl_info self;
    dladdr(cuInit, &self);
    Pointer found = dlsym(dlopen(self.dli_fname, RTLD_NOW), name);
    *out = found ? found : missing;
    if (status) *status = 0;
    return OK;
}

int cuGetProcAddress(const char *name, Pointer *out, int version, uint64_t flags) {
    return cuGetProcAddress_v2(name, out, version, flags, NULL);
}
