// Runs the threads of a SIMT function one at a time. A thread that must wait keeps a stack of its own.
#undef _FORTIFY_SOURCE  // It forbids jumps between stacks.
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <set>

#include "dojo/call.h"
#include "threads.h"

namespace dojo {

ThreadState* running_thread = nullptr;

namespace {

constexpr size_t kStackBytes = 256 << 10, kGuardBytes = 64 << 10, kMostFrames = 16;
constexpr size_t kSpoiledBytes = 1024;

// `swapcontext` makes a system call each time, so it only starts a stack.
struct Stack {
    jmp_buf resume;
    void* base;
};

// A point in the code, with the calls that led to it. Unoptimised code lies in the order of its source.
struct Point {
    const void* frames[kMostFrames];  // outermost first
    size_t depth = 0;
    const void* innermost() const { return frames[depth - 1]; }
    bool operator==(const Point& other) const {
        return std::equal(frames, frames + depth, other.frames, other.frames + other.depth);
    }
    bool operator<(const Point& other) const {
        return std::lexicographical_compare(frames, frames + depth, other.frames, other.frames + other.depth);
    }
};

enum class Status { Ready, AtFence, AtExchange, AtBarrier, Done };

struct Thread : ThreadState {
    Status status;
    Stack* stack;
    dim3 index;
    Point point;
    bool went_back;      // Its last wait was at this point or a later one.
    const Point* fence;  // where it waits, on its own stack
    uint64_t offered;
    uint64_t (*combine)(uint64_t, uint64_t);
};

// The last exchange. Its threads read it before any other exchange takes place.
struct {
    uint32_t active, votes;
    uint64_t values[warpSize], combined;
} exchange;

std::vector<Thread> threads;
std::vector<Stack*> idle_stacks;
jmp_buf scheduler;
ThreadBody* body;
uint64_t idle_bits;
std::set<const void*> idle_shuffles;  // that this call has reported

Thread& current() { return *static_cast<Thread*>(running_thread); }

__attribute__((noinline)) void pause(Stack& stack, Status status) {
    finish_thread_store();
    current().status = status;
    if (!_setjmp(stack.resume)) _longjmp(scheduler, 1);
}

// A variable with no initial value then holds NaN or -1, and not a zero that happens to work.
__attribute__((noinline)) void spoil_stack() {
    char below[kSpoiledBytes];
    memset(below, 0xFF, sizeof(below));
    asm volatile("" : : "r"(below) : "memory");
}

void serve_threads() {
    Stack& stack = *current().stack;
    stack.base = __builtin_frame_address(0);
    for (;;) {
        spoil_stack();
        body->run();
        idle_stacks.push_back(&stack);
        pause(stack, Status::Done);
    }
}

[[noreturn]] void start_stack(Thread& thread) {
    void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        stop_at("limit-exceeded.cpp-memory", std::to_string(kStackBytes).c_str(), nullptr);
    mprotect(memory, kGuardBytes, PROT_NONE);
    thread.stack = new Stack;
    ucontext_t context;
    getcontext(&context);
    // Stacks that all start on a page would compete for the same lines of the processor's cache.
    context.uc_stack = {memory, 0, kStackBytes - thread.number % 64 * 64};
    makecontext(&context, serve_threads, 0);
    setcontext(&context);
    __builtin_trap();
}

__attribute__((noinline)) void resume(Thread& thread) {
    running_thread = &thread, threadIdx = thread.index;
    if (_setjmp(scheduler)) return void(running_thread = nullptr);
    if (!thread.stack) {
        if (idle_stacks.empty()) start_stack(thread);
        thread.stack = idle_stacks.back();
        idle_stacks.pop_back();
    }
    _longjmp(thread.stack->resume, 1);
}

// `frame` belongs to the function that the learner's code has called.
Point point_of(void* frame) {
    auto** link = static_cast<void**>(frame);
    Point point;
    for (; link < current().stack->base && point.depth < kMostFrames; link = static_cast<void**>(link[0])) {
        point.frames[point.depth++] = link[1];
        if (link[0] <= link) break;
    }
    std::reverse(point.frames, point.frames + point.depth);
    return point;
}

__attribute__((noinline)) void note_point(void* frame, const char* name) {
    if (!running_thread)
        stop("invalid-kernel.cpp-outside-thread", name, place_of_code(static_cast<void**>(frame)[1]));
    Thread& thread = current();
    Point point = point_of(frame);
    thread.went_back = !(thread.point < point);
    thread.point = point;
}

void offer(uint64_t bits, uint64_t (*combine)(uint64_t, uint64_t) = nullptr) {
    current().offered = bits, current().combine = combine;
    pause(*current().stack, Status::AtExchange);
}

uint64_t combined(int first, int count, uint64_t (*combine)(uint64_t, uint64_t)) {
    if (count == 1) return exchange.values[first];
    int half = count / 2;
    auto has_some = [&](int start) { return exchange.active >> start & ((1U << half) - 1); };
    if (!has_some(first) || !has_some(first + half))
        return combined(has_some(first) ? first : first + half, half, combine);
    return combine(combined(first, half, combine), combined(first + half, half, combine));
}

// A warp whose threads have parted goes on with those at the earliest point, until they meet the others.
bool exchange_within(Thread* warp, int lanes) {
    Thread* first = nullptr;
    for (Thread* each = warp; each < warp + lanes; ++each) {
        if (each->status == Status::AtExchange && (!first || each->point < first->point)) first = each;
    }
    if (!first) return false;
    exchange.active = exchange.votes = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        Thread& each = warp[lane];
        if (each.status != Status::AtExchange) continue;
        if (each.point == first->point) {
            exchange.active |= 1U << lane, exchange.votes |= uint32_t{each.offered != 0} << lane;
            exchange.values[lane] = each.offered;
        } else if (first->went_back && !each.went_back) {
            // Which go first depends on whether the later point lies inside the loop, and that is not known.
            stop_at("unsupported.cpp-parted-warp", "", each.point.innermost());
        }
    }
    if (first->combine) exchange.combined = combined(0, warpSize, first->combine);
    for (int lane = 0; lane < lanes; ++lane) {
        if (exchange.active >> lane & 1) warp[lane].status = Status::Ready;
    }
    return true;
}

// A warp runs in step, so its threads pass a fence together. Those at the earliest one go first.
bool pass_fence(Thread* warp, int lanes) {
    Thread* first = nullptr;
    for (Thread* each = warp; each < warp + lanes; ++each) {
        if (each->status == Status::AtFence && (!first || *each->fence < *first->fence)) first = each;
    }
    if (!first) return false;
    uint32_t met = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        if (warp[lane].status == Status::AtFence && *warp[lane].fence == *first->fence)
            met |= 1U << lane, warp[lane].status = Status::Ready;
    }
    // What they have read so far has kept nobody waiting, so it is no sign of a spin.
    if (std::none_of(warp, warp + lanes, [](Thread& each) { return each.status == Status::AtFence; })) {
        for (int lane = 0; lane < lanes; ++lane) {
            if (met >> lane & 1) warp[lane].polling = {};
        }
    }
    if (met & (met - 1)) log_fence(warp->number, false, met);
    return true;
}

// A thread that spins may wait for one at a fence, so those cannot wait for it in turn.
void run_past_fences(Thread* warp, int lanes) {
    uint32_t waiting = 0;
    for (int lane = 0; lane < lanes; ++lane)
        waiting |= uint32_t{warp[lane].status == Status::AtFence} << lane;
    while (pass_fence(warp, lanes)) {
    }
    for (int lane = 0; lane < lanes; ++lane) {
        if (waiting >> lane & 1) resume(warp[lane]);
    }
}

// Returns whether a thread has only given way to the others.
bool run_warp(Thread* warp, int lanes) {
    do {
        for (Thread* each = warp; each < warp + lanes; ++each) {
            if (each->status == Status::Ready) resume(*each);
            if (each->status == Status::Ready && each->polling.spins) run_past_fences(warp, lanes);
        }
        if (std::any_of(warp, warp + lanes, [](Thread& each) { return each.status == Status::Ready; }))
            return true;
    } while (pass_fence(warp, lanes) || exchange_within(warp, lanes));
    return false;
}

// Returns false once all threads have ended.
bool pass_barrier() {
    auto waits = [](const Thread& each) { return each.status == Status::AtBarrier; };
    auto first = std::find_if(threads.begin(), threads.end(), waits);
    if (first == threads.end()) return send_thread_log(), false;
    size_t arrived = 0;
    for (Thread& each : threads) arrived += waits(each) && each.point == first->point;
    if (arrived < threads.size()) {
        tell(Step::Barrier, place_of_code(first->point.innermost()).line, arrived, 0);
        return false;
    }
    send_thread_log();
    for (Thread& each : threads) each.status = Status::Ready;
    return true;
}

}  // namespace

void run_all_threads(Job& job, uint8_t of_idle_lanes) {
    memset(&idle_bits, of_idle_lanes, sizeof(idle_bits));
    idle_shuffles.clear();
    body = job.body.get();
    threads.resize(job.count());
    for (uint32_t number = 0, x = job.threads.x, y = job.threads.y; number < threads.size(); ++number) {
        Thread& thread = threads[number];
        static_cast<ThreadState&>(thread) = {uint16_t(number), false, 0, 0, {}};
        thread.status = Status::Ready, thread.stack = nullptr, thread.point.depth = 0;
        thread.index = dim3(number % x, number / x % y, number / x / y);
    }
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t first = 0; first < threads.size(); first += warpSize)
            has_more |= run_warp(&threads[first], std::min<size_t>(warpSize, threads.size() - first));
        has_more = has_more || pass_barrier();
    }
}

void bound_threads(int64_t most, Here here) {
    if (!running_thread || int64_t(threads.size()) <= most) return;
    std::string text = std::to_string(threads.size()) + " > " + std::to_string(most);
    stop("invalid-kernel.cpp-launch-bounds", text.c_str(), here);
}

void let_other_threads_run() {
    pause(*current().stack, Status::Ready);
    current().polling.spins = false;
}

void fence_threads(bool reaches_other_blocks) {
    if (!running_thread) return;
    Thread& thread = current();
    Point point = point_of(__builtin_frame_address(0));
    log_fence(thread.number, reaches_other_blocks, 0);
    thread.fence = &point;
    pause(*thread.stack, Status::AtFence);
}

void sync_threads() {
    note_point(__builtin_frame_address(0), "asc_syncthreads");
    pause(*current().stack, Status::AtBarrier);
}

int32_t lane_of_thread() {
    if (!running_thread)
        stop("invalid-kernel.cpp-outside-thread", "laneid", place_of_code(__builtin_return_address(0)));
    return running_thread->number % warpSize;
}

uint32_t vote(bool yes) {
    note_point(__builtin_frame_address(0), "asc_ballot");
    offer(yes);
    return exchange.votes;
}

uint64_t reduce(uint64_t bits, uint64_t (*combine)(uint64_t, uint64_t)) {
    note_point(__builtin_frame_address(0), "asc_reduce");
    offer(bits, combine);
    return exchange.combined;
}

uint64_t shuffle(uint64_t bits, Shuffle how, int64_t lanes, int32_t width) {
    note_point(__builtin_frame_address(0), "asc_shfl");
    const void* code = __builtin_return_address(0);
    if (width <= 0 || width > warpSize || width & (width - 1))
        stop_at("invalid-kernel.cpp-shuffle-width", std::to_string(width).c_str(), code);
    offer(bits);
    int64_t own = lane_of_thread(), start = own & -width, source = start + (lanes & (width - 1));
    if (how == Shuffle::Up) source = own - uint32_t(lanes) < start ? own : own - uint32_t(lanes);
    if (how == Shuffle::Down) source = own + uint32_t(lanes);
    if (how == Shuffle::Xor) source = own ^ uint32_t(lanes);
    if (source >= start + width) source = own;
    if (exchange.active >> source & 1) return exchange.values[source];
    if (idle_shuffles.insert(code).second)
        tell(Step::IdleLane, place_of_code(code).line, current().number, source);
    return idle_bits;
}

}  // namespace dojo
