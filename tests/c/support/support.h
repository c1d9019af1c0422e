/* All that a test program includes. Start with graph.h and check.h. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "check.h"
#include "graph.h"
#include "layer.h"
#include "probe.h"
#include "session.h"
#include "shared.h"
#include "streams.h"
#include "testing.h"

#endif
