/* Serves four streams from one network, on frames that another process owns:
 *
 *     head -c $((100 * 28 * 28)) /dev/urandom >frames.raw
 *     build/streams examples/demo/digits.tflite frames.raw results.raw
 *
 * The model takes one image. FRAMES is a file or a pipe of such images, raw and of the input's
 * type, which the producer deals to the streams in turn. RESULTS gets each frame's outputs, raw and
 * in the same order. protocol.h tells how the processes talk; only consumer.c uses Pinnace.
 */
#include <err.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

int main(int argc, char **argv) {
    if (argc != 4) errx(2, "give MODEL FRAMES RESULTS");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) err(1, "socketpair");
    pid_t producer = fork();
    if (producer < 0) err(1, "fork");
    if (producer == 0) {
        close(ends[0]);
        return !produce(ends[1], argv[2]);
    }
    close(ends[1]);
    bool consumed = consume(ends[0], argv[1], argv[3]);
    int status;
    if (waitpid(producer, &status, 0) < 0) err(1, "waitpid");
    if (WIFSIGNALED(status)) errx(1, "the producer died of signal %d", WTERMSIG(status));
    return !consumed || status != 0;
}
