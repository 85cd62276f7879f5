// A thread's accesses. Each runs on a copy of its page and goes into a log, which the simulator checks and
// applies at the next barrier.
#include <string.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <set>

#include "dojo/call.h"
#include "threads.h"

namespace dojo {
namespace {

constexpr int64_t kPageBytes = 64 << 10, kUbBytes = 256 << 10, kNear = 1 << 20;
constexpr uint32_t kMostLogged = 4 << 20, kAccessesInATurn = 64;
constexpr uint32_t kRepeatsInASpin = 4, kReadsInASpin = 4096;
constexpr int64_t kUnusedResult = 2;  // as in `isa/access_hints.py`
constexpr size_t kMostCopies = 2048;  // of pages of GM

// Each array in UB, and each argument that points there, is seen through a slot with empty space around it.
// So an access past its end is never taken for one to its neighbour. Slot 0 is the launch's dynamic UB.
constexpr int64_t kSlots = 64, kSlotBytes = 4 << 20;

enum Target : int64_t { kGm, kUb, kArray, kHost, kUnused };
struct Slot {
    Target target = kUnused;
    int64_t number = 0, address = 0, type = 0;  // `address` is that of its middle, in UB
    const void* declaration = nullptr;
};

struct Entry {
    int64_t offset;
    uint64_t value;
    uint32_t moment;
    uint16_t thread, round;
};

// The executions of one load or store in one buffer. Its `key` is sent as it is.
struct Key {
    int64_t target, number, place, kind, size, type, is_volatile, hint;
    bool operator<(const Key& other) const { return memcmp(this, &other, sizeof(Key)) < 0; }
};
struct Group {
    std::vector<Entry> entries;
    std::vector<uint16_t> rounds;  // by thread
};

// Where a line of code last went. Addresses from `low` to `high` go there too.
struct Route {
    const void* code = nullptr;
    uint8_t *low, *high, *origin;
    Key key;
    Group* group;
    std::vector<bool>* pages;
};

struct State {
    Job* job;
    std::array<Slot, kSlots> slots;
    std::map<Key, Group> groups;
    std::array<Route, 256> routes;
    std::map<int64_t, std::vector<bool>> pages;  // that were fetched, by allocation; UB is -1
    std::set<uint8_t*> copies;                   // of pages of GM, which take memory until they are dropped
    uint8_t ub[kUbBytes];
    uint32_t logged = 0;
};
State* state = nullptr;

// A store is finished when its value has arrived, which is after its hook.
struct {
    uint8_t *address, *in_ub;
    Group* group = nullptr;
    size_t size, pieces;
} store;

uint8_t* slot_area = nullptr;

uint8_t* middle_of(int64_t slot) {
    if (!slot_area)
        slot_area = static_cast<uint8_t*>(mmap(nullptr, kSlots * kSlotBytes, PROT_NONE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    return slot_area + slot * kSlotBytes + kSlotBytes / 2;
}

bool in_slots(const uint8_t* address) { return size_t(address - slot_area) < kSlots * kSlotBytes; }

void declare(int64_t slot, int64_t bytes, const char* name, const void* code) {
    tell(Step::Declare, place_of_code(code).line, slot, bytes, name);
    state->slots[slot] = {kArray, slot, 0, 0, code};
    receive(&state->slots[slot].address, sizeof(int64_t));
}

void declare_dynamic_ub(const char* name, const void* code) {
    if (state->job->dynamic_ub < 0) stop_at("unsupported.cpp-name", "extern __ubuf__ in asc_vf_call", code);
    if (state->slots[0].target == kUnused) declare(0, state->job->dynamic_ub, name, code);
}

[[noreturn]] void report_nowhere(const void* code) {
    send_thread_log();
    tell(Step::Nowhere, place_of_code(code).line, running_thread->number, 0);
    for (char ignored;;) receive(&ignored, 1);
}

void find_route(Route& route, uint8_t* address, const void* code) {
    Key& key = route.key;
    bool was_in_gm = route.code == code && key.target == kGm;
    route.code = nullptr, route.low = route.high = address;
    if (in_slots(address)) {
        int64_t number = (address - slot_area) / kSlotBytes;
        if (!number) declare_dynamic_ub("dynamic UB", code);
        const Slot& slot = state->slots[number];
        if (slot.target == kHost) stop_at("invalid-kernel.cpp-thread-pointer", "", code);
        if (slot.target == kUnused) report_nowhere(code);
        key.target = slot.target, key.number = slot.number, key.type = slot.type;
        route.origin = middle_of(number) - slot.address;
        route.low = slot_area + number * kSlotBytes, route.high = route.low + kSlotBytes - 1;
    } else if (OnChip at = locate_on_chip(address); at.position >= 0) {
        if (!is_ub(at)) report_nowhere(code);
        key.target = kUb, key.number = -1, key.type = 0;
        route.low = route.origin = address - at.address, route.high = route.origin + kUbBytes;
    } else if (Location in_gm = locate(address); in_gm.allocation >= 0) {
        key.target = kGm, key.number = in_gm.allocation, key.type = state->job->types[in_gm.allocation];
        route.origin = address - in_gm.offset;
        route.low = std::min(route.origin, address), route.high = address + kNear;
    } else if (!was_in_gm) {  // Otherwise it has run far out of the same tensor.
        report_nowhere(code);
    }
    key.place = place_of_code(code).line;
    route.code = code, route.group = nullptr,
    route.pages = &state->pages[key.target == kGm ? key.number : -1];
}

void fetch(Route& route, int64_t offset, size_t size) {
    std::vector<bool>& pages = *route.pages;
    for (int64_t page = std::max<int64_t>(offset, 0) / kPageBytes; page * kPageBytes < offset + int64_t(size);
         ++page) {
        if (size_t(page) < pages.size() && pages[page]) continue;
        pages.resize(std::max<size_t>(pages.size(), page + 1)), pages[page] = true;
        tell(Step::Fetch, route.key.target, route.key.number, page);
        int64_t bytes;
        receive(&bytes, sizeof(bytes));
        receive((route.key.target == kGm ? route.origin : state->ub) + page * kPageBytes, bytes);
        if (route.key.target == kGm) state->copies.insert(route.origin + page * kPageBytes);
    }
}

// The log must be empty, so that the simulator has every store.
void drop_copies_if_many() {
    if (state->copies.size() <= kMostCopies) return;
    for (uint8_t* page : state->copies) madvise(page, kPageBytes, MADV_DONTNEED);
    state->copies.clear();
    for (auto& [allocation, pages] : state->pages) {
        if (allocation >= 0) pages.clear();
    }
}

// A whole structure is copied in equal pieces, as large as its address and its size allow.
size_t piece_of(const uint8_t* address, size_t size, bool is_copy) {
    size_t bits = size | (is_copy ? reinterpret_cast<size_t>(address) : 0) | 8;
    return bits & -bits;
}

// A hint is for the next access. That of a copy is for both its load and its store.
uint32_t take_hint(ThreadAccess kind, unsigned manner) {
    uint32_t hint = running_thread->hint;
    if (kind != ThreadAccess::Load || !(manner & kCopy)) running_thread->hint = 0;
    return hint;
}

// A thread spins if one line finds the same value again and again. A wait for several flags shows later.
void note_flag_read(Polling& polling, const uint8_t* address, size_t size, const void* code) {
    uint64_t bits = 0;
    memcpy(&bits, address, std::min(size, sizeof(bits)));
    bool is_same = polling.code == code && polling.address == address && polling.bits == bits;
    polling = {code, address, bits, is_same ? polling.repeats + 1 : 0, polling.reads + 1, false};
    polling.spins = polling.repeats >= kRepeatsInASpin || polling.reads % kReadsInASpin == 0;
}

// A wait through a plain load is a race. It must end too, so that the race is reported.
void note_plain_load(Polling& polling, const uint8_t* address, const void* code) {
    polling.repeats = polling.code == code && polling.address == address ? polling.repeats + 1 : 0;
    polling.code = code, polling.address = address, polling.spins = polling.repeats >= kReadsInASpin;
}

__attribute__((noinline)) void log_access(uint8_t* address, size_t size, ThreadAccess kind, const void* code,
                                          unsigned manner) {
    ThreadState& thread = *running_thread;
    int64_t hint = take_hint(kind, manner);
    finish_thread_store();
    // A load and the store that follows it stay together, so that the simulator can follow a moved value.
    bool loads = kind == ThreadAccess::Load;
    if (kind != ThreadAccess::Store || !thread.has_just_loaded) {
        if (++thread.accesses % kAccessesInATurn == 0 || thread.polling.spins) let_other_threads_run();
        if (state->logged >= kMostLogged) send_thread_log(), drop_copies_if_many();
    }
    thread.has_just_loaded = loads;

    Route& route = state->routes[(reinterpret_cast<size_t>(code) / 4 * 2 + loads) % state->routes.size()];
    if (route.code != code || address < route.low || address > route.high) find_route(route, address, code);
    Key& key = route.key;
    bool in_gm = key.target == kGm;
    bool is_volatile = manner & kVolatile;
    int64_t piece = piece_of(address, size, manner & kCopy), offset = address - route.origin;
    if (!route.group || key.kind != int64_t(kind) || key.size != piece || key.is_volatile != is_volatile ||
        key.hint != hint) {
        key.kind = int64_t(kind), key.size = piece, key.is_volatile = is_volatile, key.hint = hint;
        route.group = &state->groups[key];
        route.group->rounds.resize(state->job->count());
    }

    fetch(route, offset, size);
    uint8_t* in_ub =
        !in_gm && offset >= 0 && offset + int64_t(size) <= kUbBytes ? state->ub + offset : nullptr;
    if (in_ub && kind != ThreadAccess::Store) memcpy(address, in_ub, size);
    if (loads ? is_volatile : kind != ThreadAccess::Store && !(hint & kUnusedResult))
        note_flag_read(thread.polling, address, size, code);
    else if (loads)
        note_plain_load(thread.polling, address, code);
    else
        thread.polling.code = nullptr;
    Group& group = *route.group;
    uint16_t round = group.rounds[thread.number]++;
    for (size_t done = 0; done < size; done += piece)
        group.entries.push_back({offset + int64_t(done), 0, ++state->logged, thread.number, round});
    if (!loads) store.address = address, store.in_ub = in_ub, store.group = &group;
    store.size = size, store.pieces = size / piece;
}

// Orders a group's entries as if all threads had run in step.
void append_by_round(Group& group, std::vector<Entry>& all) {
    std::vector<size_t> starts(2);
    for (const Entry& entry : group.entries) {
        if (entry.round + 2u > starts.size()) starts.resize(entry.round + 2);
        ++starts[entry.round + 1];
    }
    starts[0] = all.size();
    for (size_t round = 1; round < starts.size(); ++round) starts[round] += starts[round - 1];
    all.resize(starts.back());
    for (const Entry& entry : group.entries) all[starts[entry.round]++] = entry;
}

}  // namespace

void tell(Step step, int64_t first, int64_t second, int64_t third, const std::string& text) {
    int64_t words[] = {int64_t(step), first, second, third};
    send(Message::Batch, words, sizeof(words), text.data(), text.size());
}

void stop_at(const char* key, const char* text, const void* code) { stop(key, text, place_of_code(code)); }

void* lent_address(Job& job, Lent lent, Here here) {
    auto same = [&](Lent other) { return other.address == lent.address; };
    size_t position = std::find_if(job.lent.begin(), job.lent.end(), same) - job.lent.begin();
    if (position == kSlots / 2) lacks("a SIMT function with more than 32 pointers into UB", here);
    if (position == job.lent.size()) job.lent.push_back(lent);
    return middle_of(position + 1) + std::max<int64_t>(lent.address, 0);
}

void* array_of_threads(int64_t bytes, const char* name, const void* code) {
    if (bytes < 0 && running_thread) declare_dynamic_ub(name, code);
    if (bytes < 0) return middle_of(0);
    for (int64_t slot = 1; slot < kSlots; ++slot) {
        if (state->slots[slot].target == kUnused) declare(slot, bytes, name, code);
        if (state->slots[slot].declaration == code) return middle_of(slot);
    }
    stop_at("unsupported.cpp-name", "a SIMT function with so many arrays in UB", code);
}

void begin_log(Job& job, int64_t stale_allocations) {
    if (!state) state = new State;
    if (stale_allocations < 0) state->pages.clear();
    for (int64_t number; stale_allocations-- > 0; state->pages.erase(number))
        receive(&number, sizeof(number));
    state->pages.erase(-1), state->groups.clear(), state->routes.fill({}), state->slots.fill({});
    drop_copies_if_many();
    state->job = &job;
    for (size_t each = 0; each < job.lent.size(); ++each) {
        auto [address, type] = job.lent[each];
        state->slots[each + 1] = {address < 0 ? kHost : kUb, address, 0, type};
    }
    middle_of(0);
    mprotect(slot_area, kSlots * kSlotBytes, PROT_READ | PROT_WRITE);
}

// Outside threads, nothing would check an access to a slot.
void end_log() { mprotect(slot_area, kSlots * kSlotBytes, PROT_NONE); }

void thread_access(const void* address, size_t size, ThreadAccess kind, const void* code, unsigned manner) {
    auto* at = static_cast<uint8_t*>(const_cast<void*>(address));
    if ((size_t(at - window_start) < window_size || in_slots(at)) && size)
        return log_access(at, size, kind, code, manner);
    take_hint(kind, manner);
}

void finish_thread_store() {
    if (!store.group) return;
    Entry* entry = store.group->entries.data() + store.group->entries.size() - store.pieces;
    for (size_t done = 0, piece = store.size / store.pieces; done < store.size; done += piece)
        memcpy(&entry++->value, store.address + done, piece);
    if (store.in_ub) memcpy(store.in_ub, store.address, store.size);
    store.group = nullptr;
}

void send_thread_log() {
    finish_thread_store();
    static auto& all = *new std::vector<Entry>;
    auto [ops, longest_ops] = take_ops(state->job->count());
    std::vector<int64_t> head = {int64_t(Step::Log), ops, longest_ops, state->job->dynamic_ub};
    all.clear();
    for (auto& [key, group] : state->groups) {
        if (group.entries.empty()) continue;
        head.insert(head.end(), {key.target, key.number, key.place, key.kind, key.size, key.type,
                                 key.is_volatile, key.hint, int64_t(group.entries.size())});
        append_by_round(group, all);
        group.entries.clear();
        std::fill(group.rounds.begin(), group.rounds.end(), 0);
    }
    state->logged = 0;
    send(Message::Batch, head.data(), head.size() * sizeof(int64_t), all.data(), all.size() * sizeof(Entry));
}

void log_fence(uint16_t thread, bool reaches_other_blocks, uint32_t lanes_that_met) {
    finish_thread_store();
    if (state->logged >= kMostLogged) send_thread_log();
    Group& fences = state->groups[{kUnused, 0, 0, int64_t(ThreadAccess::Fence), 0, 0, 0, 0}];
    fences.entries.push_back({lanes_that_met, reaches_other_blocks, ++state->logged, thread, 0});
}

uint64_t begin_atomic(const volatile void* address, size_t size, bool exchanges) {
    const void* code = __builtin_return_address(0);
    auto* at = static_cast<uint8_t*>(const_cast<void*>(address));
    if (!running_thread) stop_at("invalid-kernel.cpp-outside-thread", "asc_atomic", code);
    if (!in_window(at) && !in_slots(at)) report_nowhere(code);
    log_access(at, size, exchanges ? ThreadAccess::Exchange : ThreadAccess::Atomic, code, 0);
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return bits;
}

void end_atomic(uint64_t bits) { memcpy(store.address, &bits, store.size); }

}  // namespace dojo
