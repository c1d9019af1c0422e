#include "ops/ops.h"

#include "base/names.h"

#define OP_ADDRESS(name) &pnn_op_##name,

const pnn_op *pnn_find_op(const char *name) {
    static const pnn_op *const ops[] = {PNN_FOR_EACH_OP(OP_ADDRESS)};
    for (size_t i = 0; i < PNN_COUNT(ops); i++)
        if (pnn_same_name(ops[i]->name, name)) return ops[i];
    return NULL;
}
