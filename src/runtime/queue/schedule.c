#include "runtime/queue/queue.h"

enum { MOST_TIMES_PASSED_OVER = 8 };

void pnn_schedule_insert(pnn_queue *queue, pnn_submission *submission, pnn_submission *place) {
    if (!place) place = queue->last;
    submission->previous = place;
    submission->next = place ? place->next : NULL;
    *(place ? &place->next : &queue->first) = submission;
    *(submission->next ? &submission->next->previous : &queue->last) = submission;

    /* It cannot run before the earlier ones of its stream, so they are as urgent as it is. */
    for (pnn_submission *other = place; other; other = other->previous) {
        if (other->stream != submission->stream) continue;
        submission->earlier_in_stream++;
        if (other->priority < submission->priority) other->priority = submission->priority;
    }
    for (pnn_submission *other = submission->next; other; other = other->next)
        other->earlier_in_stream += other->stream == submission->stream;
}

void pnn_schedule_remove(pnn_queue *queue, pnn_submission *submission) {
    for (pnn_submission *other = submission->next; other; other = other->next)
        other->earlier_in_stream -= other->stream == submission->stream;
    *(submission->previous ? &submission->previous->next : &queue->first) = submission->next;
    *(submission->next ? &submission->next->previous : &queue->last) = submission->previous;
    if (!queue->first) pthread_cond_broadcast(&queue->is_empty);
}

pnn_submission *pnn_schedule_find_replaceable(const pnn_queue *queue, const void *stream) {
    for (pnn_submission *other = queue->last; other; other = other->previous)
        if (other->stream == stream && other->state != PNN_ENDING)
            return other->has_started ? NULL : other;
    return NULL;
}

static bool can_run(const pnn_queue *queue, const pnn_submission *submission) {
    if (submission->state != PNN_READY || submission->earlier_in_stream) return false;
    if (submission->memory && !submission->has_started)
        for (const pnn_submission *other = queue->first; other; other = other->next)
            if (other->has_started && other->memory == submission->memory) return false;
    return true;
}

/* Finds the first that can run at each priority, and returns the highest such priority, or 0. */
static int find_candidates(const pnn_queue *queue, pnn_submission *candidates[]) {
    int highest = 0;
    for (pnn_submission *submission = queue->first; submission; submission = submission->next) {
        int priority = submission->priority;
        if (candidates[priority] || !can_run(queue, submission)) continue;
        candidates[priority] = submission;
        if (priority > highest) highest = priority;
    }
    return highest;
}

pnn_submission *pnn_schedule_take(pnn_queue *queue) {
    pnn_submission *candidates[PNN_PRIORITY_HIGH + 1] = {0};
    int chosen = find_candidates(queue, candidates);
    if (!chosen) return NULL;
    for (int lower = chosen - 1; lower >= PNN_PRIORITY_LOW; lower--)
        if (candidates[lower] && queue->passed_over[lower] >= MOST_TIMES_PASSED_OVER)
            chosen = lower;
    for (int priority = PNN_PRIORITY_LOW; priority <= PNN_PRIORITY_HIGH; priority++) {
        if (priority == chosen || !candidates[priority])
            queue->passed_over[priority] = 0;
        else if (priority < chosen)
            queue->passed_over[priority]++;
    }
    candidates[chosen]->state = PNN_RUNNING;
    candidates[chosen]->has_started = true;
    return candidates[chosen];
}

bool pnn_schedule_review(pnn_queue *queue) {
    pnn_submission *candidates[PNN_PRIORITY_HIGH + 1] = {0};
    int highest = find_candidates(queue, candidates);
    atomic_store_explicit(&queue->urgency, queue->idle_workers ? 0 : highest, memory_order_relaxed);
    return highest && queue->idle_workers;
}
