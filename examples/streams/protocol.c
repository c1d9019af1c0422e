#include "protocol.h"

#include <string.h>
#include <sys/socket.h>

typedef union descriptor_room {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
} descriptor_room;

bool send_message(int channel, const void *message, size_t length, int descriptor) {
    descriptor_room room = {{0}};
    struct iovec body = {(void *)message, length};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    if (descriptor >= 0) {
        room.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        room.header.cmsg_level = SOL_SOCKET;
        room.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&room.header), &descriptor, sizeof descriptor);
        packet.msg_control = &room;
        packet.msg_controllen = sizeof room;
    }
    return sendmsg(channel, &packet, MSG_NOSIGNAL) == (ssize_t)length;
}

bool receive_message(int channel, void *message, size_t length, int *descriptor) {
    descriptor_room room;
    struct iovec body = {message, length};
    struct msghdr packet = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof room};
    *descriptor = -1;
    if (recvmsg(channel, &packet, 0) != (ssize_t)length) return false;
    if (CMSG_FIRSTHDR(&packet)) memcpy(descriptor, CMSG_DATA(&room.header), sizeof *descriptor);
    return true;
}
