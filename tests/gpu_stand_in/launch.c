// A launch runs the function that sitecustomize.py compiled for the CPU, as one GPU thread after another.
#include "stand_in.h"

#include <ucontext.h>

enum { MAX_THREADS = 1024, STACK_BYTES = 1 << 15, ATTRIBUTE_MAX_THREADS = 0 };

// The real cubin must have been built, though it is not what runs.
int cuLibraryLoadData(Pointer *out, Pointer code, ...) {
    *out = malloc(1);
    return memcmp(code, "\177ELF", 4) == 0 ? OK : INVALID_IMAGE;
}

int cuLibraryUnload(Pointer library) { return OK; }
int cuLibraryGetKernel(Pointer *out, Pointer library, char *name) { *out = malloc(1); return OK; }

int cuKernelGetAttribute(int *value, int attribute, Pointer kernel, int device) {
    *value = attribute == ATTRIBUTE_MAX_THREADS ? MAX_THREADS : 0;
    return OK;
}

// The launch in progress.
static void (*kernel)(Pointer *parameters);
static Pointer *parameters;
static int has_barriers, thread, block_size, block, grid_size;

void stand_in_set_kernel(Pointer function, int barriers) {
    kernel = function;
    has_barriers = barriers;
}

// The special registers that a kernel reads. Launches have one axis, so only x varies.
#define REGISTER(name, x, others)                      \
    int stand_in_##name##_x(void) { return x; }        \
    int stand_in_##name##_y(void) { return others; }   \
    int stand_in_##name##_z(void) { return others; }

REGISTER(tid, thread, 0)
REGISTER(ntid, block_size, 1)
REGISTER(ctaid, block, 0)
REGISTER(nctaid, grid_size, 1)

// In a kernel with barriers each thread is a coroutine, which yields to the scheduler at a barrier.
static ucontext_t scheduler, coroutines[MAX_THREADS];
static char stacks[MAX_THREADS][STACK_BYTES];
static int finished[MAX_THREADS];

void stand_in_barrier(void) { swapcontext(&coroutines[thread], &scheduler); }

static void run_coroutine(void) {
    kernel(parameters);
    finished[thread] = 1;
}

static void run_block_with_barriers(void) {
    for (int i = 0; i < block_size; i++) {
        finished[i] = 0;
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        coroutines[i].uc_link = &scheduler;
        makecontext(&coroutines[i], run_coroutine, 0);
    }
    int waiting;
    do {
        waiting = 0;
        for (int i = 0; i < block_size; i++) {
            thread = block % 2 ? i : block_size - 1 - i;  // Both orders, so that a kernel cannot rely on either.
            if (!finished[thread]) swapcontext(&scheduler, &coroutines[thread]);
            waiting += !finished[thread];
        }
        if (waiting && waiting != block_size) complain(OK, "a barrier", "was reached by only some of a block's threads");
    } while (waiting);
}

static void run_block(void) {
    for (thread = block_size - 1; thread >= 0; thread--) kernel(parameters);
}

// How a CUlaunchConfig starts.
typedef struct {
    unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z;
} Sizes;

int cuLaunchKernelEx(Sizes *sizes, Pointer function, Pointer *given, Pointer *extra) {
    REQUIRE_CONTEXT();
    if (sizes->grid_y * sizes->grid_z * sizes->block_y * sizes->block_z != 1)
        return complain(NOT_SUPPORTED, __func__, "was given more than one axis");
    if (!sizes->grid_x || !sizes->block_x || sizes->block_x > MAX_THREADS) return INVALID_VALUE;
    parameters = given;
    grid_size = sizes->grid_x;
    block_size = sizes->block_x;
    // Last to first, which shows up a kernel that expects the order of a loop.
    for (block = grid_size - 1; block >= 0; block--) has_barriers ? run_block_with_barriers() : run_block();
    return OK;
}
