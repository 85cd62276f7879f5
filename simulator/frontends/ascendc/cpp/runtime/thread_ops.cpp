// Counts the threads' arithmetic, for the estimate of cycles. `metering.py` puts the calls into the program.
#include <algorithm>

#include "threads.h"

namespace dojo {

// A stretch of code with no branch.
struct Stretch {
    int64_t ops;
    bool has_run = false;
    uint32_t times[kMostThreads] = {};
};

namespace {
auto& stretches_run = *new std::vector<Stretch*>;
}

// A warp runs a stretch as often as the thread that runs it most.
Ops take_ops(uint32_t threads) {
    int64_t by_warp[kMostThreads / warpSize] = {};
    for (Stretch* stretch : stretches_run) {
        for (uint32_t first = 0; first < threads; first += warpSize) {
            uint32_t* times = stretch->times + first;
            by_warp[first / warpSize] += stretch->ops * *std::max_element(times, times + warpSize);
            std::fill_n(times, warpSize, 0);
        }
        stretch->has_run = false;
    }
    stretches_run.clear();
    Ops ops = {0, 0};
    for (int64_t own : by_warp) ops.all += own, ops.longest = std::max(ops.longest, own);
    return ops;
}

extern "C" void dojo_count_ops(Stretch** slot, int32_t ops) {
    if (!running_thread) return;
    if (!*slot) *slot = new Stretch{ops};
    Stretch& stretch = **slot;
    if (!stretch.has_run) stretch.has_run = true, stretches_run.push_back(&stretch);
    ++stretch.times[running_thread->number];
}

extern "C" void dojo_hint(uint32_t hint) {
    if (running_thread) running_thread->hint |= hint;
}

}  // namespace dojo
