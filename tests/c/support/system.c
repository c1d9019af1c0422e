#include "system.h"

#include <dirent.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void sleep_until(uint64_t time_ns) {
    const uint64_t second = 1000 * MILLISECOND_NS;
    struct timespec end = {(time_t)(time_ns / second), (long)(time_ns % second)};
    while (pnn_now_ns() < time_ns) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

path scratch_folder(void) {
    path folder = {"scratch-XXXXXX"};
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(name);
}

void remove_scratch_folder(const path *folder) {
    assert_int_equal(nftw(folder->text, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

path path_in(const path *folder, const char *name) {
    path joined = *folder;
    append(joined.text, sizeof joined.text, "/%s", name);
    return joined;
}

const char *list_folder(const path *folder) {
    static char text[4096];
    text[0] = '\0';
    struct dirent **entries;
    int count = scandir(folder->text, &entries, NULL, alphasort);
    if (count < 0) FAIL("cannot list %s", folder->text);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            append(text, sizeof text, "%s%s", *text ? " " : "", name);
        free(entries[i]);
    }
    free(entries);
    return text;
}

char *load_bytes(const char *file, size_t *length) {
    struct stat status;
    FILE *stream = fopen(file, "rb");
    if (!stream || fstat(fileno(stream), &status) != 0) FAIL("cannot read %s", file);
    char *data = calloc((size_t)status.st_size + 1, 1);
    if (!data) FAIL("out of memory");
    *length = fread(data, 1, (size_t)status.st_size, stream);
    fclose(stream);
    assert_int_equal(*length, status.st_size);
    return data;
}

void save_bytes(const char *file, const void *data, size_t length) {
    FILE *stream = fopen(file, "wb");
    if (!stream) FAIL("cannot write %s", file);
    assert_int_equal(fwrite(data, 1, length, stream), length);
    assert_int_equal(fclose(stream), 0);
}

int new_memfd(size_t length) {
    int descriptor = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)length) != 0) FAIL("cannot make a memfd");
    return descriptor;
}

static size_t count_entries(const char *name) {
    DIR *folder = opendir(name);
    if (!folder) FAIL("cannot list %s", name);
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

size_t count_descriptors(void) { return count_entries("/proc/self/fd"); }

size_t count_threads(void) { return count_entries("/proc/self/task"); }

bool is_idle(void) {
    enum { WHILE_MS = 50 };
    clock_t before = clock();
    sleep_until(pnn_now_ns() + WHILE_MS * MILLISECOND_NS);
    return clock() - before < CLOCKS_PER_SEC * WHILE_MS / 1000 / 10;
}

bool is_readable(int descriptor) {
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    return poll(&watched, 1, 0) == 1 && watched.revents & POLLIN;
}
