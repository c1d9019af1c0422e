/* What the files of this library share. */
#ifndef PINNACE_MEDIA_SUPPORT_H
#define PINNACE_MEDIA_SUPPORT_H

#include <string.h>

#include <pinnace/backend.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        pnn_status tried = (call);                                                                 \
        if (tried != PNN_OK) return tried;                                                         \
    } while (0)

/* As pnn_fail, but visibly its status, so that an analyser knows that it is never PNN_OK. */
#define FAIL(error, status, ...) ((void)!pnn_fail(error, status, __VA_ARGS__), (status))
#define REFUSE(error, ...) FAIL(error, PNN_INVALID_ARGUMENT, __VA_ARGS__)
#define OUT_OF_MEMORY(error) FAIL(error, PNN_OUT_OF_MEMORY, "out of memory")

#endif
