// What the parts of SIMT share. The simulator's side is `threads.py`.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "dojo/thread_functions.h"
#include "runtime.h"

namespace dojo {

constexpr uint64_t kMostThreads = 2048;

// thread_jobs.cpp: one call of a SIMT function.
struct Lent {
    int64_t address;  // in UB, or -1 for the host's memory
    int type;
};
struct Job {
    std::unique_ptr<ThreadBody> body;
    dim3 threads, block, grid;
    int64_t block_idx;
    CoreState core;
    int64_t dynamic_ub = -1;  // Only a kernel that is all SIMT has it.
    std::vector<Lent> lent;
    std::map<int64_t, int> types;  // by allocation
    uint32_t count() const { return threads.x * threads.y * threads.z; }
};

// thread_scheduler.cpp
struct Polling {                 // Tells whether a thread waits for a flag.
    const void *code, *address;  // of its last access, if that read a value
    uint64_t bits;
    uint32_t repeats, reads;
    bool spins;
};
struct ThreadState {
    uint16_t number;
    bool has_just_loaded;
    int32_t accesses;
    uint32_t hint;  // for its next access
    Polling polling;
};
void run_all_threads(Job& job, uint8_t of_idle_lanes);  // A shuffle from an idle lane gives these bytes.
void let_other_threads_run();

// thread_ops.cpp: the arithmetic since the last call, of all warps and of the warp that has the most.
struct Ops {
    int64_t all, longest;
};
Ops take_ops(uint32_t threads);

// thread_log.cpp
enum class Step : int64_t { Done, Log, Fetch, Declare, Barrier, IdleLane, Nowhere };
void tell(Step step, int64_t first, int64_t second, int64_t third, const std::string& text = "");
void begin_log(Job& job, int64_t stale_allocations);
void finish_thread_store();
void log_fence(uint16_t thread, bool reaches_other_blocks, uint32_t lanes_that_met);
void end_log();
void* lent_address(Job& job, Lent lent, Here here);
[[noreturn]] void stop_at(const char* key, const char* text, const void* code);

}  // namespace dojo
