// Keeps each call of a SIMT function until the simulator asks for its threads, perhaps a second time.
#include <stdio.h>

#include <utility>

#include "dojo/tensors.h"
#include "threads.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace dojo {
namespace {

std::vector<std::unique_ptr<Job>> jobs;
Here begun_at(nullptr, 0);

}  // namespace

Here place_of_caller() { return place_of_code(__builtin_return_address(0)); }

void require_thread(Here here) {
    if (!running_thread) stop("invalid-kernel.cpp-no-threads", "", here);
}

void begin_threads(dim3 threads, Here here) {
    if (running_thread) stop("invalid-kernel.cpp-in-thread", "asc_vf_call", here);
    if (!in_kernel()) stop("invalid-kernel.cpp-on-host", "asc_vf_call", here);
    __uint128_t count = __uint128_t{threads.x} * threads.y * threads.z;
    if (!count || count > kMostThreads) {
        std::string text = std::to_string(threads.x);
        for (uint32_t size : {threads.y, threads.z}) text += " x " + std::to_string(size);
        stop("invalid-kernel.cpp-thread-count", text.c_str(), here);
    }
    Job& job = *jobs.emplace_back(new Job);
    job.threads = threads, job.block_idx = block_idx, job.core = core(), begun_at = here;
    job.block = dim3(block_idx, 0, 0), job.grid = dim3(block_num);
}

void make_whole_kernel(dim3 grid, int64_t ub_bytes) {
    Job& job = *jobs.back();
    job.grid = grid, job.dynamic_ub = ub_bytes;
    job.block = dim3(block_idx % grid.x, block_idx / grid.x % grid.y, block_idx / grid.x / grid.y);
}

void* lend_pointer(const void* pointer, int type) {
    Job& job = *jobs.back();
    if (!pointer) return nullptr;
    if (InBuffer in_ub = locate_in_ub(pointer); in_ub.buffer >= 0) {
        // Pointers into one buffer stay comparable.
        int64_t address = in_ub.buffer ? locate_on_chip(pointer).address : in_ub.offset;
        int64_t offset = in_ub.buffer ? in_ub.offset : 0;
        return static_cast<uint8_t*>(lent_address(job, {address - offset, type}, begun_at)) + offset;
    }
    if (!in_window(pointer)) return lent_address(job, {-1, 0}, begun_at);
    job.types[locate(pointer).allocation] = type;
    return const_cast<void*>(pointer);
}

void submit_threads(ThreadBody* body, Here here) {
    jobs.back()->body.reset(body);
    call("Threads", here, jobs.size() - 1, jobs.back()->count());
}

void run_threads(int64_t number, bool quietly, uint8_t of_idle_lanes, int64_t stale_allocations) {
    Job& job = *jobs.at(number);
    FILE* output = stdout;
    if (quietly) stdout = fopencookie(nullptr, "w", {});
    CoreState of_host = std::exchange(core(), job.core);
    block_idx = job.block_idx, g_coreType = AscendC::AIV;
    blockIdx = job.block, blockDim = job.threads, gridDim = job.grid;
    begin_log(job, stale_allocations);
    run_all_threads(job, of_idle_lanes);
    end_log();
    core() = of_host;
    if (quietly) fclose(std::exchange(stdout, output));
    tell(Step::Done, 0, 0, 0);
}

void forget_threads() { jobs.clear(); }

}  // namespace dojo

// The simulator has no clock inside a SIMT function, so a thread counts its accesses instead.
extern "C" clock_t clock() noexcept {
    if (dojo::running_thread) return dojo::running_thread->accesses;
    timespec now;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now)) return -1;
    return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}
