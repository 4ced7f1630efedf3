// Device memory is host memory between guard pages. It starts as junk, and is unreadable once freed, so that a kernel
// that overruns an allocation, or uses a freed one, ends the process.
#include "stand_in.h"

#include <sys/mman.h>

enum { PAGE = 4096, ALIGNMENT = 256, JUNK = 0xCD, MAX_ALLOCATIONS = 100000 };
enum { RESERVE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

typedef struct {
    char *start, *pages;
    size_t size, mapped;
} Allocation;

static Allocation allocations[MAX_ALLOCATIONS];
static int count;
static size_t used;

static size_t capacity(void) { return (size_t)setting("STAND_IN_MIB") << 20; }
static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

int cuMemGetInfo(size_t *available, size_t *total) {
    REQUIRE_CONTEXT();
    *available = capacity() - used;
    *total = capacity();
    return OK;
}

int cuMemAlloc(Pointer *out, size_t size) {
    REQUIRE_CONTEXT();
    if (used + size > capacity() || count == MAX_ALLOCATIONS) return OUT_OF_MEMORY;
    size_t mapped = round_up(size, PAGE);
    char *pages = (char *)mmap(NULL, mapped + 2 * PAGE, PROT_NONE, RESERVE, -1, 0) + PAGE;
    mprotect(pages, mapped, PROT_READ | PROT_WRITE);
    char *start = pages + mapped - round_up(size, ALIGNMENT);  // As near to the guard page as it can be.
    memset(start, JUNK, size);
    allocations[count++] = (Allocation){start, pages, size, mapped};
    used += size;
    *out = start;
    return OK;
}

int cuMemFree(Pointer start) {
    REQUIRE_CONTEXT();
    for (Allocation *found = allocations; found < allocations + count; found++) {
        if (found->start != start) continue;
        // The addresses stay reserved, so that no later allocation can make a stale pointer valid again.
        mmap(found->pages, found->mapped, PROT_NONE, RESERVE | MAP_FIXED, -1, 0);
        used -= found->size;
        *found = allocations[--count];
        return OK;
    }
    return complain(INVALID_VALUE, __func__, "was given memory that is not allocated");
}

int cuMemHostAlloc(Pointer *out, size_t size, int flags) { REQUIRE_CONTEXT(); *out = malloc(size); return OK; }
int cuMemFreeHost(Pointer start) { free(start); return OK; }

static int copy(Pointer to, Pointer from, size_t size) { REQUIRE_CONTEXT(); memmove(to, from, size); return OK; }

int cuMemcpyHtoDAsync(Pointer to, Pointer from, size_t size, Pointer stream) { return copy(to, from, size); }
int cuMemcpyDtoHAsync(Pointer to, Pointer from, size_t size, Pointer stream) { return copy(to, from, size); }
