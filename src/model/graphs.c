/* Starting and ending a model's graphs: its entry points, and the bodies within them. */
#include <inttypes.h>
#include <string.h>

#include "model/draft.h"
#include "model/verifier.h"
#include "ops/control/control.h"

enum { MAX_ENTRIES = 1024 };

static pnn_status start_draft(pnn_builder *builder, const char *name, pnn_draft *outer) {
    pnn_arena *arena = &builder->model->arena;
    pnn_draft *draft = pnn_arena_array(arena, pnn_draft, 1);
    name = pnn_arena_text(arena, name, strlen(name));
    if (!draft || !name) return pnn_out_of_memory(&builder->error);
    *draft = (pnn_draft){.graph = {.name = name, .is_body = outer != NULL},
                         .outer = outer,
                         .depth = outer ? outer->depth + 1 : 0};
    builder->draft = draft;
    return PNN_OK;
}

static pnn_status check_no_body_is_open(pnn_builder *builder) {
    if (!builder->draft || !builder->draft->outer) return PNN_OK;
    return pnn_fail(&builder->error, PNN_INVALID_ARGUMENT, "body '%s' has not ended",
                    builder->draft->graph.name);
}

static pnn_status start_entry(pnn_builder *builder, const char *name) {
    pnn_program *program = &builder->model->program;
    pnn_error *error = &builder->error;
    if (!name) return pnn_fail(error, PNN_INVALID_ARGUMENT, "an entry point needs a name");
    PNN_TRY(check_no_body_is_open(builder));
    if (program->entry_count == MAX_ENTRIES)
        return pnn_fail(error, PNN_LIMIT_EXCEEDED, "a model has at most %d entry points",
                        MAX_ENTRIES);
    for (size_t i = 0; i < program->entry_count; i++)
        if (strcmp(program->graphs[i]->name, name) == 0)
            return pnn_fail(error, PNN_BAD_MODEL, "two entry points are named '%s'", name);
    PNN_TRY(start_draft(builder, name, NULL));
    program->entry_count++;
    return pnn_program_add(program, &builder->draft->graph, &builder->model->arena, error);
}

void pnn_builder_entry(pnn_builder *builder, const char *name) {
    if (pnn_builder_is_usable(builder)) builder->status = start_entry(builder, name);
}

pnn_draft *pnn_current_draft(pnn_builder *builder) {
    if (pnn_builder_is_usable(builder) && !builder->draft) pnn_builder_entry(builder, "main");
    return pnn_builder_is_usable(builder) ? builder->draft : NULL;
}

void pnn_builder_begin_body(pnn_builder *builder, const char *name) {
    pnn_draft *outer = pnn_current_draft(builder);
    if (!outer) return;
    builder->status = outer->depth < PNN_MAX_NESTING
                          ? start_draft(builder, name ? name : "", outer)
                          : pnn_fail(&builder->error, PNN_LIMIT_EXCEEDED,
                                     "bodies nest at most %d deep", PNN_MAX_NESTING);
}

static pnn_status end_body(pnn_builder *builder) {
    if (!builder->draft->outer)
        return pnn_fail(&builder->error, PNN_INVALID_ARGUMENT, "no body has begun");
    builder->bodies =
        pnn_arena_grow(&builder->temporary, builder->bodies, builder->body_count, sizeof(void *));
    if (!builder->bodies) return pnn_out_of_memory(&builder->error);
    builder->bodies[builder->body_count++] = builder->draft;
    builder->draft = builder->draft->outer;
    return PNN_OK;
}

int64_t pnn_builder_end_body(pnn_builder *builder) {
    if (pnn_current_draft(builder)) builder->status = end_body(builder);
    return pnn_builder_is_usable(builder) ? (int64_t)builder->body_count : 0;
}

pnn_status pnn_draft_attach_bodies(pnn_builder *builder, pnn_node *node) {
    size_t count = 0;
    for (size_t i = 0; i < node->attribute_count && count < PNN_COUNT(node->bodies); i++) {
        if (node->op->attributes[i].kind != PNN_ATTRIBUTE_BODY) continue;
        int64_t id = node->attributes[i].integer;
        pnn_draft *body =
            id > 0 && (uint64_t)id <= builder->body_count ? builder->bodies[id - 1] : NULL;
        if (!body || body->has_node || body->outer != builder->draft)
            return pnn_fail(&builder->error, PNN_BAD_MODEL,
                            "attribute '%s' is %" PRId64 ", which is no unused body of this graph",
                            node->attributes[i].name, id);
        body->has_node = true;
        node->bodies[count++] = &body->graph;
    }
    if (count == 0) return PNN_OK;
    PNN_TRY(pnn_verify_bodies(node, &builder->error));
    return pnn_draft_pass_variables(builder, node);
}

static pnn_status complete(pnn_builder *builder) {
    pnn_program *program = &builder->model->program;
    pnn_arena *arena = &builder->model->arena;
    pnn_error *error = &builder->error;
    PNN_TRY(check_no_body_is_open(builder));
    PNN_TRY(pnn_draft_add_state(builder));
    for (size_t i = 0; i < builder->body_count; i++)
        PNN_TRY(pnn_program_add(program, &builder->bodies[i]->graph, arena, error));
    for (size_t i = 0; i < program->graph_count; i++) {
        pnn_graph *graph = program->graphs[i];
        PNN_TRY(pnn_program_blame(program, graph, pnn_verify_graph(graph, arena, error), error));
    }
    return pnn_program_describe(program, arena, error);
}

pnn_status pnn_builder_explain(const pnn_builder *builder, pnn_status status, pnn_error *error) {
    status = pnn_arena_explain(&builder->temporary, status, "loading", error);
    return builder->model ? pnn_arena_explain(&builder->model->arena, status, "the model", error)
                          : status;
}

pnn_status pnn_builder_finish(pnn_builder *builder, pnn_model **model, pnn_error *error) {
    if (model) *model = NULL;
    if (!builder || !model)
        return pnn_fail(error, PNN_INVALID_ARGUMENT, "`builder` or `model` is NULL");
    if (pnn_current_draft(builder)) builder->status = complete(builder);
    if (builder->status != PNN_OK)
        return pnn_builder_explain(builder,
                                   pnn_fail(error, builder->status, "%s", builder->message), error);
    *model = builder->model;
    builder->model = NULL;
    builder->status =
        pnn_fail(&builder->error, PNN_INVALID_ARGUMENT, "the builder has already finished");
    return PNN_OK;
}
