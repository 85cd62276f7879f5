// What the parts of the runtime share. The simulator's side of each message is in `session.py`.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <mutex>
#include <string>

#include "dojo/core.h"

namespace dojo {

// transport.cpp: the only way to the simulator.
enum class Message : int32_t {
    Hello,
    Allocate,
    Free,
    Write,
    Read,
    Launch,
    Site,
    Batch,
    Stop,
    Tiling,
    Describe
};
void send(Message kind, const void* head, size_t head_size, const void* body = nullptr, size_t body_size = 0);
// Host threads take turns with the device. A launch holds it to its end.
std::unique_lock<std::recursive_mutex> hold_device();
void receive(void* into, size_t size);
// The grader has started the program, on a socket that is already connected. Its limits are tighter.
bool is_graded();
// Returns a place and some texts, each ended by a zero byte.
std::string fields(Here here, const std::string& first, const std::string& second = "");

// memory.cpp: device memory lives in the simulator. Its addresses here are only a window on it.
struct Location {
    int64_t allocation, offset;  // -1 for an address that is not the device's
};
Location locate(const void* address);
bool in_window(const void* address);
void* allocate(size_t bytes, bool host_may_touch, Here here);
void release(void* address, Here here);
void write_device(void* device, const void* host, size_t bytes, Here here);
void read_device(void* host, const void* device, size_t bytes, Here here);
void open_window();  // for the time of a launch
void close_window();
extern uint8_t* window_start;
extern size_t window_size;
struct OnChip {
    int32_t position;  // -1 if the address is in GM
    int64_t address;
};
OnChip locate_on_chip(const void* address);
bool is_ub(OnChip place);

// calls.cpp
int64_t site_number(const std::string& site);  // It tells the simulator of a new one.

// vector_functions.cpp
void record_scalar_access(const void* address, size_t size, const int64_t* stored_bits, Here here);
void require_allowed_in_vector_function(const char* name, Here here);

// cores.cpp
bool in_kernel();
void append_to_batch(const int64_t* words, size_t count);
int64_t wait_for_reply();
int32_t next_handle();
void pause_if_batch_is_full();
extern double elapsed_microseconds;

// raw_access.cpp
void finish_raw_store();

// thread_jobs.cpp, thread_scheduler.cpp and thread_log.cpp: SIMT
extern struct ThreadState* running_thread;
void run_threads(int64_t job, bool quietly, uint8_t of_idle_lanes, int64_t stale_allocations);
void forget_threads();
enum class ThreadAccess { Load, Store, Atomic, Exchange, Fence };
enum Manner : unsigned { kVolatile = 1, kCopy = 2 };
void thread_access(const void* address, size_t size, ThreadAccess kind, const void* code, unsigned manner);
void* array_of_threads(int64_t bytes, const char* name, const void* code);
void send_thread_log();

// faults.cpp
void watch_for_faults();
void restart_clock();
Here place_of_code(const void* address);  // It has no file: the simulator looks the line up.

}  // namespace dojo
