/* Refuses the library one resource after another: memory from the allocator or from an arena,
 * threads, mappings, locked pages, descriptors and changes to files. The linker's --wrap brings
 * its calls here. */
#ifndef TESTS_SHORTAGE_H
#define TESTS_SHORTAGE_H

#include "support/testing.h"

/* Calls `trial` with nothing refused, and then with each request that it makes refused in turn.
 * Where the call goes on to ask for more, a further trial refuses all of that too. The trial must
 * release all that it makes. Returns the number of requests. */
size_t refuse_each_request(void (*trial)(pnn_environment *environment, void *user), void *user);

/* Requests count only in these. A call that was refused something must say so, and leave `handle`
 * NULL. It is then made again, with nothing refused. The value is the last status. */
#define RECOVERED(call, handle) MAKE_CALL(call, handle, false)
#define ASSERT_RECOVERS(call, handle) ASSERT_OK(RECOVERED(call, handle))

/* For a call that may also succeed without what it was refused. */
#define ASSERT_COPES(call, handle) ASSERT_OK(MAKE_CALL(call, handle, true))

#define MAKE_CALL(call, handle, may_cope)                                                          \
    (begin_call(), end_call(call),                                                                 \
     must_repeat(handle, may_cope, __FILE__, __LINE__) ? (call) : last_status)
extern pnn_status last_status;
void begin_call(void);
void end_call(pnn_status status);
bool must_repeat(const void *handle, bool may_cope, const char *file, int line);

/* Whether this trial has been refused a function whose name begins so. */
bool was_refused(const char *name);

#endif
