#include "shapes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

static bool parse_dimensions(const char *text, pnn_shape *shape) {
    while (shape->rank < PNN_MAX_RANK && (*text == '?' || isdigit((unsigned char)*text))) {
        char *end = (char *)text + 1;
        shape->dims[shape->rank++] = *text == '?' ? PNN_OPEN : strtoll(text, &end, 10);
        if (*end != ',' && *end != 'x') return !*end;
        text = end + 1;
    }
    return false;
}

static const char *find_name(const pnn_entry_info *entry, const char *text, size_t length) {
    for (size_t index = 0; index < entry->input_count; index++) {
        const char *name = entry->inputs[index]->name;
        if (strlen(name) == length && strncmp(name, text, length) == 0) return name;
    }
    return NULL;
}

bool shapes_parse(const text_list *arguments, const pnn_entry_info *entry,
                  pnn_input_shape *shapes) {
    for (size_t index = 0, unnamed = 0; index < arguments->count; index++) {
        const char *argument = arguments->items[index], *equals = strrchr(argument, '=');
        pnn_input_shape *shape = &shapes[index];
        *shape = (pnn_input_shape){.size = sizeof *shape};
        if (!parse_dimensions(equals ? equals + 1 : argument, &shape->shape))
            return fail("--shape takes up to %d dimensions, as in 1,?,320,3, not \"%s\"",
                        PNN_MAX_RANK, argument);
        if (equals)
            shape->name = find_name(entry, argument, (size_t)(equals - argument));
        else if (unnamed < entry->input_count)
            shape->name = entry->inputs[unnamed++]->name;
        if (!shape->name)
            return fail("the model has no input for --shape %s; pinnace inspect lists them",
                        argument);
    }
    return true;
}
