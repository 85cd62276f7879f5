// A socket to `grade run`. A program that is started without one starts itself again under `grade run`.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <vector>

#include "runtime.h"

namespace dojo {
namespace {

// `grade run` knows an executable by these bytes. They end in the version of the messages.
const char kGreeting[] = "NPU Dojo executable 2";
const char kChannelVariable[] = "NPU_DOJO_CHANNEL";
int channel = -1;

void write_all(const void* data, size_t size) {
    for (auto* at = static_cast<const char*>(data); size;) {
        ssize_t sent = ::send(channel, at, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR) continue;
        if (sent <= 0) _exit(1);
        at += sent, size -= sent;
    }
}

[[noreturn]] void restart_under_simulator(int count, char** arguments) {
    std::string self = "/proc/self/exe", path(4096, 0);
    path.resize(readlink(self.c_str(), path.data(), path.size()));
    std::vector<const char*> command = {DOJO_PYTHON, "-P", "-m", "grader", "run", path.c_str()};
    command.insert(command.end(), arguments + 1, arguments + count + 1);
    execv(command[0], const_cast<char**>(command.data()));
    fprintf(stderr, "Run this program with `grade run %s`.\n", arguments[0]);
    _exit(2);
}

// Returns the path of this executable.
std::string connect_to_session(int count, char** arguments) {
    const char* path = getenv("NPU_DOJO_SOCKET");
    if (!path) restart_under_simulator(count, arguments);
    sockaddr_un address = {AF_UNIX, {}};
    strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
    channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(channel, reinterpret_cast<sockaddr*>(&address), sizeof(address))) {
        restart_under_simulator(count, (unsetenv("NPU_DOJO_SOCKET"), arguments));
    }
    std::string self(4096, 0);
    self.resize(readlink("/proc/self/exe", self.data(), self.size()));
    return self;
}

// They stop a mistake. In the sandbox, the same limits are already set and cannot be lifted.
void limit_resources() {
    for (auto [which, most] :
         {std::pair{RLIMIT_AS, rlim_t{4} << 30}, {RLIMIT_FSIZE, 1 << 20}, {RLIMIT_CORE, 0}}) {
        rlimit limit = {most, most};
        setrlimit(which, &limit);
    }
}

__attribute__((constructor(101))) void connect_to_simulator(int count, char** arguments) {
    std::string self;
    if (is_graded()) {
        channel = atoi(getenv(kChannelVariable));
        limit_resources();
    } else {
        self = connect_to_session(count, arguments);
    }
    send(Message::Hello, kGreeting, sizeof(kGreeting) - 1, self.data(), self.size());
    // The simulator may end the program at any launch, and its lines must not be lost.
    setvbuf(stdout, nullptr, _IOLBF, 0);
    watch_for_faults();
}

}  // namespace

bool is_graded() {
    static const bool graded = getenv(kChannelVariable);
    return graded;
}

void send(Message kind, const void* head, size_t head_size, const void* body, size_t body_size) {
    char start[4096];
    int64_t sizes[] = {static_cast<int64_t>(kind), int64_t(head_size), int64_t(body_size)};
    size_t joined =
        head_size <= sizeof(start) - sizeof(sizes) ? head_size : 0;  // One write wakes the other side once.
    memcpy(start, sizes, sizeof(sizes));
    memcpy(start + sizeof(sizes), head, joined);
    write_all(start, sizeof(sizes) + joined);
    write_all(static_cast<const char*>(head) + joined, head_size - joined);
    write_all(body, body_size);
    restart_clock();
}

std::unique_lock<std::recursive_mutex> hold_device() {
    static auto* turn = new std::recursive_mutex;
    return std::unique_lock(*turn);
}

void receive(void* into, size_t size) {
    for (auto* at = static_cast<char*>(into); size;) {
        ssize_t got = read(channel, at, size);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) fflush(nullptr), _exit(1);
        at += got, size -= got;
    }
}

std::string fields(Here here, const std::string& first, const std::string& second) {
    return std::string(here.file) + '\0' + std::to_string(here.line) + '\0' + first + '\0' + second;
}

}  // namespace dojo
