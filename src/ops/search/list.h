/* Operators that find, sort and choose. */
#ifndef PNN_OPS_SEARCH_LIST_H
#define PNN_OPS_SEARCH_LIST_H

/* clang-format off */
#define PNN_SEARCH_OPS(X)
/* clang-format on */

#endif
