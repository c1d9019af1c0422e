#include "shared.h"

#include "testing.h"

ledger shared_ledger;
static pnn_environment *environment;
static pnn_pool *pool;

pnn_environment *shared_environment(void) {
    if (!environment) environment = ledger_environment(&shared_ledger, 0);
    return environment;
}

pnn_pool *shared_pool(void) {
    pnn_pool_options options = {
        .size = sizeof options, .environment = shared_environment(), .threads = 3};
    if (!pool) ASSERT_OK(pnn_pool_create(&options, &pool, why()));
    return pool;
}

/* Asks the compiler rather than the library, so that a set which the library fails to find cannot
 * go untested in silence. */
const char *const *cpu_backends(void) {
    static const char *names[3] = {"cpu:portable"};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) names[1] = "cpu:avx2";
#elif defined(__aarch64__)
    names[1] = "cpu:neon";
#endif
    return names;
}

void release_shared(void) {
    pnn_pool_release(pool);
    pnn_environment_release(environment);
}
