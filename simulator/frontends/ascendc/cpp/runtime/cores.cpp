// Each core runs the kernel on a stack of its own. The simulator says whose turn it is.
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <map>
#include <vector>

#include "runtime.h"

int64_t block_idx = 0, block_num = 1;
int32_t g_coreType = 0;

namespace dojo {
namespace {

constexpr size_t kStackBytes = 4 << 20, kGuardBytes = 64 << 10, kBatchWords = 8192;
enum Pause : int64_t { kBatchIsFull, kWantsReply, kFinished };

struct Core {
    CoreState state;
    ucontext_t context;
    void* stack = nullptr;
    int32_t handles = 0;
    Pause pause = kBatchIsFull;
};

// What the simulator sends to give a core its turn. After the last, `block` is -1 and `reply` the
// nanoseconds.
struct Turn {
    int64_t block, is_cube, sub_block, vectors_per_block, reply;
};

constexpr int64_t kRunsThreads = 2;  // in `is_cube`: the turn is that of a SIMT function

Core* running = nullptr;
Turn turn;
ucontext_t host;
std::vector<int64_t>* batch;
bool asking_for_kernel = false;
std::string* description;
void (*kernel_body)(void*);
void* kernel_closure;

void pause(Pause why) {
    running->pause = why;
    swapcontext(&running->context, &host);
}

void run_core() {
    kernel_body(kernel_closure);
    finish_raw_store();
    pause(kFinished);
}

void start(Core& core) {
    core.state.sub_block = turn.sub_block,
    core.state.vectors_per_block = turn.is_cube ? 1 : turn.vectors_per_block;
    core.stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mprotect(core.stack, kGuardBytes, PROT_NONE);
    getcontext(&core.context);
    core.context.uc_stack = {core.stack, 0, kStackBytes};
    makecontext(&core.context, run_core, 0);
}

void take_turns() {
    std::map<int64_t, Core> cores;
    while (receive(&turn, sizeof(turn)), turn.block >= 0) {
        if (turn.is_cube == kRunsThreads) {
            run_threads(turn.block, turn.sub_block, turn.vectors_per_block, turn.reply);
            continue;
        }
        int64_t number = turn.block * 3 + (turn.is_cube ? 2 : turn.sub_block);
        running = &cores[number];
        if (!running->stack) start(*running);
        block_idx = turn.block, g_coreType = turn.is_cube ? AscendC::AIC : AscendC::AIV;
        swapcontext(&host, &running->context);
        batch->push_back(running->pause);
        send(Message::Batch, batch->data(), batch->size() * sizeof(int64_t));
        batch->clear();
        if (running->pause == kFinished) munmap(running->stack, kStackBytes), cores.erase(number);
        running = nullptr;
    }
    for (auto& [number, core] : cores) munmap(core.stack, kStackBytes);
    elapsed_microseconds += turn.reply / 1000.0;
    std::string printed(turn.sub_block, 0);  // The last turn gives the size of what the kernel has printed.
    receive(printed.data(), printed.size());
    fwrite(printed.data(), 1, printed.size(), stdout);
}

}  // namespace

double elapsed_microseconds = 0;

bool in_kernel() { return running || running_thread; }

CoreState& core() {
    static CoreState of_host;
    return running ? running->state : of_host;
}

bool enter(const char* given) {
    if (asking_for_kernel) *description = given;
    return !asking_for_kernel;
}

void set_system_workspace(const void* workspace) { core().workspace = (uint8_t*)workspace; }

void append_to_batch(const int64_t* words, size_t count) {
    batch->insert(batch->end(), words, words + count);
}

int32_t next_handle() { return ++running->handles; }

int64_t wait_for_reply() {
    pause(kWantsReply);
    return turn.reply;
}

void pause_if_batch_is_full() {
    if (batch->size() >= kBatchWords) pause(kBatchIsFull);
}

void run_kernel(int64_t blocks, void (*body)(void*), void* closure, const void* const* arguments, int count,
                Here here) {
    auto held = hold_device();
    std::string described, allocations = std::to_string(blocks);
    std::vector<int64_t> words;
    description = &described, batch = &words, kernel_body = body, kernel_closure = closure;
    asking_for_kernel = true;
    body(closure);
    asking_for_kernel = false;
    if (described.empty()) stop("invalid-kernel.cpp-not-a-kernel", "", here);
    for (int each = 0; each < count; ++each)
        allocations += ' ' + std::to_string(locate(arguments[each]).allocation);
    fflush(nullptr);
    open_window();
    std::string head = fields(here, described, allocations);
    send(Message::Launch, head.data(), head.size());
    block_num = blocks;
    take_turns();
    forget_threads();
    g_coreType = 0;
    close_window();
}

}  // namespace dojo
