/* Each script in found.graphs ends with what must come of it, on every backend: "refuses" and some
 * of the message, or "gives" and the elements of its first output, which repeat. */
#include <stdlib.h>
#include <string.h>

#include "../c/support/testing.h"
#include "graph_script.h"
#include "ops/elementwise/elements.h"

static void compare(const pnn_entry_info *entry, const pnn_report *report, void *text) {
    script expected = open_script(text, strlen(text));
    assert_true(next_line(&expected));
    size_t length;
    const void *wanted =
        next_elements(&expected, entry->outputs[0]->type, &report->output_shapes[0], &length);
    if (memcmp(report->outputs[0], wanted, length) != 0) FAIL("it must give %s", (char *)text);
    close_script(&expected);
}

static void check_script(char *source, const char *backends) {
    const char *refuses = strstr(source, "\nrefuses ");
    char *gives = strstr(source, "\ngives ");
    trial self = {.is_patient = true};
    if (gives) self.look = compare, self.user = gives + strlen("\ngives ");
    script text = open_script((const uint8_t *)source, strlen(source));
    pnn_model *model = build_script(&text, &self);
    if (model) run_on_backends(&self, model, backends);
    pnn_model_release(model);
    close_script(&text);
    if (refuses ? !strstr(self.message, refuses + strlen("\nrefuses ")) : !gives || !self.runs)
        FAIL("on %s, '%s' came of\n%s", backends, self.message, source);
}

TEST(graphs_that_once_showed_faults_get_their_results_or_errors) {
    size_t size;
    char *all = (char *)read_whole(FOUND_GRAPHS, &size);
    all[size - 1] = 0;
    for (char *source = all, *end; source; source = end ? end + 2 : NULL) {
        end = strstr(source, "\n\n");
        if (end) *end = 0;
        check_script(source, "reference");
        check_script(source, "cpu,reference");
        check_script(source, "cpu:portable,reference");
    }
    free(all);
}
