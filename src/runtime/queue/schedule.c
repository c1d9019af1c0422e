#include "runtime/queue/queue.h"

/* A lower priority gets a turn after so many runs have gone before it, and keeps it this long. */
enum { MOST_TIMES_PASSED_OVER = 8, TURN_NS = 1000000 };

void pnn_schedule_insert(pnn_queue *queue, pnn_submission *submission, pnn_submission *place) {
    if (!place) place = queue->last;
    submission->previous = place;
    submission->next = place ? place->next : NULL;
    *(place ? &place->next : &queue->first) = submission;
    *(submission->next ? &submission->next->previous : &queue->last) = submission;

    for (const pnn_submission *other = place; other; other = other->previous)
        submission->earlier_in_stream += other->stream == submission->stream;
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

/* The started submission that has the working memory that this one needs, or NULL. */
static pnn_submission *find_occupant(const pnn_queue *queue, const pnn_submission *submission) {
    if (!submission->memory || submission->has_started) return NULL;
    for (pnn_submission *other = queue->first; other; other = other->next)
        if (other->has_started && other->memory == submission->memory) return other;
    return NULL;
}

static void raise_priority(pnn_submission *submission, int priority) {
    if (submission && submission->priority < priority) submission->priority = priority;
}

/* What a submission waits for is as urgent as it is. That is nearly always earlier in the list, so
 * one pass from the end follows a whole chain. */
static void lend_priorities(const pnn_queue *queue) {
    for (const pnn_submission *lender = queue->last; lender; lender = lender->previous) {
        int priority = lender->priority;
        if (priority == PNN_PRIORITY_LOW || lender->state == PNN_ENDING) continue;
        pnn_submission *earlier = lender->earlier_in_stream ? lender->previous : NULL;
        while (earlier && (earlier->stream != lender->stream || earlier->state == PNN_ENDING))
            earlier = earlier->previous;
        raise_priority(earlier, priority);
        raise_priority(find_occupant(queue, lender), priority);
        for (size_t i = 0; i < lender->wait_count; i++)
            if (lender->waits[i].fence && lender->waits[i].fence->queue == queue)
                raise_priority((pnn_submission *)lender->waits[i].fence, priority);
    }
}

/* Finds the first that can run at each priority, and returns the highest such priority, or 0. */
static unsigned find_candidates(const pnn_queue *queue, pnn_submission *candidates[]) {
    lend_priorities(queue);
    for (pnn_submission *submission = queue->first; submission; submission = submission->next) {
        if (submission->state != PNN_READY || submission->earlier_in_stream) continue;
        /* One that was cancelled while paused has only to end. */
        if (submission->has_started && submission->run.context->state == PNN_IN_CANCELLED_CALL)
            submission->priority = PNN_PRIORITY_HIGH;
        if (!candidates[submission->priority] && !find_occupant(queue, submission))
            candidates[submission->priority] = submission;
    }
    unsigned highest = PNN_PRIORITY_HIGH;
    while (highest && !candidates[highest]) highest--;
    return highest;
}

pnn_submission *pnn_schedule_take(pnn_queue *queue) {
    pnn_submission *candidates[PNN_PRIORITY_HIGH + 1] = {0};
    unsigned highest = find_candidates(queue, candidates);
    unsigned chosen = highest;
    for (unsigned lower = highest; lower >= PNN_PRIORITY_LOW; lower--)
        if (candidates[lower] && queue->passed_over[lower] >= MOST_TIMES_PASSED_OVER)
            chosen = lower;
    pnn_submission *submission = candidates[chosen];
    if (!submission) return NULL;

    for (unsigned lower = PNN_PRIORITY_LOW; lower < chosen; lower++)
        queue->passed_over[lower] += candidates[lower] != NULL;
    queue->passed_over[chosen] = 0;
    submission->state = PNN_RUNNING;
    submission->has_started = true;
    submission->run.keeps_turn_until_ns = chosen < highest ? pnn_now_ns() + TURN_NS : 0;
    return submission;
}

bool pnn_schedule_review(pnn_queue *queue) {
    pnn_submission *candidates[PNN_PRIORITY_HIGH + 1] = {0};
    int highest = (int)find_candidates(queue, candidates);
    atomic_store_explicit(&queue->urgency, queue->idle_workers ? 0 : highest, memory_order_relaxed);
    return highest && queue->idle_workers;
}
