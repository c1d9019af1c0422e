#include "guarded.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "graph.h"

enum { POISON = 0xff };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

/* qemu-user refuses an empty range. */
static void protect(const array *values, int access) {
    if (values->page_bytes)
        assert_int_equal(mprotect(values->pages, values->page_bytes, access), 0);
}

array new_array(pnn_type type, pnn_shape shape, edge guard) {
    array values = {.type = type, .shape = shape, .length = byte_length(type, shape)};
    size_t page = page_size();
    values.page_bytes = (values.length + page - 1) / page * page;
    unsigned char *mapping =
        mmap(NULL, values.page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) FAIL("cannot map %zu bytes", values.page_bytes);
    values.pages = mapping + page;
    protect(&values, PROT_READ | PROT_WRITE);
    memset(values.pages, POISON, values.page_bytes);
    values.data = values.pages + (guard == GUARD_END ? values.page_bytes - values.length : 0);
    return values;
}

void make_read_only(const array *values) { protect(values, PROT_READ); }

void release_array(const array *values) {
    size_t spare_bytes = values->page_bytes - values->length;
    const unsigned char *spare =
        values->pages + (values->data == values->pages ? values->length : 0);
    if (spare_bytes && (*spare != POISON || memcmp(spare, spare + 1, spare_bytes - 1) != 0)) {
        FAIL("memory beside a tensor was written");
    }
    assert_int_equal(munmap(values->pages - page_size(), values->page_bytes + 2 * page_size()), 0);
}
