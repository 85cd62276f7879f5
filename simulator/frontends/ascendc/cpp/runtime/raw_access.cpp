// Checks what raw pointers do. The program is compiled for ThreadSanitizer, which calls these hooks before
// each access. A load is fetched into the window just in time, and a store is sent once it has happened.
#include <string.h>

#include "dojo/tensors.h"
#include "dojo/tiling_data.h"
#include "runtime.h"

namespace dojo {
namespace {

struct Access {
    uint8_t* address = nullptr;
    size_t size = 0;
    Here here{nullptr, 0};
} unsent_store;

template <class T>
void transfer(uint8_t* address, bool writes, Here here) {
    T value;
    memcpy(&value, address, sizeof(T));
    if (OnChip on_chip = locate_on_chip(address); on_chip.position >= 0) {
        auto position = static_cast<AscendC::TPosition>(on_chip.position);
        if (int64_t bits = value; core().recording) {
            record_scalar_access(address, sizeof(T), writes ? &bits : nullptr, here);
            if (writes) return;
        }
        InBuffer at = locate_in_ub(address);
        auto element = at.buffer > 0 ? AscendC::LocalTensor<T>::Of(position, at.buffer, 0, at.offset)
                                     : AscendC::LocalTensor<T>::Of(position, kAtAddress, 0, on_chip.address);
        if (writes) return call("Store", here, element, Element{value});
        value = ask<T>("Load", here, element);
    } else {
        AscendC::GlobalTensor<T> element;
        element.SetGlobalBuffer(reinterpret_cast<T*>(address));
        if (writes) return call("Store", here, element, Element{value});
        value = ask<T>("Load", here, element);
    }
    memcpy(address, &value, sizeof(T));
}

// Other cores use the same window whenever this one pauses, so the bytes are kept aside until the end.
void transfer(Access access, bool writes) {
    Here here = access.here;
    std::string bytes(reinterpret_cast<char*>(access.address), access.size);
    for (size_t done = 0, piece; done < access.size; done += piece) {
        uint8_t* at = access.address + done;
        for (piece = 8; reinterpret_cast<size_t>(at) % piece || piece > access.size - done;) piece /= 2;
        memcpy(at, &bytes[done], piece);
        if (piece == 8) transfer<uint64_t>(at, writes, here);
        if (piece == 4) transfer<uint32_t>(at, writes, here);
        if (piece == 2) transfer<uint16_t>(at, writes, here);
        if (piece == 1) transfer<uint8_t>(at, writes, here);
        memcpy(&bytes[done], at, piece);
    }
    memcpy(access.address, bytes.data(), access.size);
}

inline void before_access(const void* address, size_t size, bool writes, const void* code,
                          unsigned manner = 0, const Here* known = nullptr) {
    if (running_thread)
        return thread_access(address, size, writes ? ThreadAccess::Store : ThreadAccess::Load, code, manner);
    auto* at = static_cast<uint8_t*>(const_cast<void*>(address));
    if (size_t(at - window_start) >= window_size || !in_kernel()) return;
    finish_raw_store();
    Access access = {at, size, known ? *known : place_of_code(code)};
    if (writes) {
        unsent_store = access;
    } else {
        transfer(access, false);
    }
}

}  // namespace

void read_tiling(void* into, const void* address, size_t size, Here here) {
    before_access(address, size, false, nullptr, kCopy, &here);
    memcpy(into, address, size);
}

void finish_raw_store() {
    Access store = unsent_store;
    unsent_store = {};
    if (store.size) transfer(store, true);
}

}  // namespace dojo

#define CALLER __builtin_return_address(0)
#define HOOK(name, size, writes, manner) \
    void name(const void* address) { dojo::before_access(address, size, writes, CALLER, manner); }
#define BOTH(prefix, size, manner) HOOK(prefix##read##size, size, false, manner) HOOK(prefix##write##size, size, true, manner)
#define HOOKS(size)                      \
    BOTH(__tsan_, size, 0) \
    BOTH(__tsan_unaligned_, size, dojo::kCopy) \
    BOTH(__tsan_volatile_, size, dojo::kVolatile) BOTH(__tsan_unaligned_volatile_, size, dojo::kCopy | dojo::kVolatile)

extern "C" {

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_init() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}

void* __tsan_memmove(void* dst, const void* src, size_t size) {
    if (!dojo::window_size) return memmove(dst, src, size);
    dojo::before_access(src, size, false, CALLER, dojo::kCopy);
    dojo::before_access(dst, size, true, CALLER, dojo::kCopy);
    return memmove(dst, src, size);
}
void* __tsan_memcpy(void* dst, const void* src, size_t size) __attribute__((alias("__tsan_memmove")));

void* __tsan_memset(void* dst, int value, size_t size) {
    dojo::before_access(dst, size, true, CALLER, dojo::kCopy);
    return memset(dst, value, size);
}
}
