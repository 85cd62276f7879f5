// The calls of `acl/acl.h` that do something.
#include "acl/acl.h"

#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <vector>

#include "dojo/call.h"
#include "runtime.h"

namespace {

constexpr size_t kMostCopiedTwice = 64 << 20, kHostPageBytes = 4096;

// Crashes if the host may not use all these bytes.
void touch(const void* start, size_t bytes, bool writes) {
    auto* host = static_cast<volatile char*>(const_cast<void*>(start));
    for (size_t at = 0; at < bytes + kHostPageBytes; at += kHostPageBytes) {
        volatile char& byte = host[std::min(at, bytes - 1)];
        char value = byte;
        if (writes) byte = value;
    }
}

}  // namespace

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy, dojo::Here here) {
    if (!pointer || !bytes) return ACL_ERROR_INVALID_PARAM;
    *pointer = dojo::allocate(bytes, false, here);
    return ACL_SUCCESS;
}

aclError(aclrtFree)(void* pointer) { return dojo_free(pointer, dojo::Here("", 0)); }

aclError dojo_free(void* pointer, dojo::Here here) {
    if (!pointer) return ACL_ERROR_INVALID_PARAM;
    dojo::release(pointer, here);
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
    if (!pointer || !bytes) return ACL_ERROR_INVALID_PARAM;
    return (*pointer = calloc(bytes + 64, 1)) ? ACL_SUCCESS : ACL_ERROR_FAILURE;
}

aclError aclrtFreeHost(void* pointer) {
    free(pointer);
    return ACL_SUCCESS;
}

// A card's driver finds the direction from the addresses too.
aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind,
                     dojo::Here here) {
    if (!bytes) return ACL_SUCCESS;
    if (!dst || !src) return ACL_ERROR_INVALID_PARAM;
    if (bytes > room) dojo::stop("out-of-bounds.cpp-room", std::to_string(bytes).c_str(), here);
    // A bad host pointer must crash here, and not fail inside the socket. A copy sees to that, unless it
    // would take much memory.
    if (bool to_device = dojo::in_window(dst);
        bytes > kMostCopiedTwice && to_device != dojo::in_window(src)) {
        touch(to_device ? src : dst, bytes, !to_device);
        (to_device ? dojo::write_device : dojo::read_device)(dst, src, bytes, here);
        return ACL_SUCCESS;
    }
    std::vector<char> between(bytes);
    if (dojo::in_window(src)) {
        dojo::read_device(between.data(), src, bytes, here);
    } else {
        memcpy(between.data(), src, bytes);
    }
    if (dojo::in_window(dst)) {
        dojo::write_device(dst, between.data(), bytes, here);
    } else {
        memcpy(dst, between.data(), bytes);
    }
    return ACL_SUCCESS;
}

aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes, dojo::Here here) {
    std::vector<char> filled(bytes, static_cast<char>(value));
    return aclrtMemcpy(dst, room, filled.data(), bytes, ACL_MEMCPY_DEFAULT, here);
}

aclError aclrtCreateStream(aclrtStream* stream) {
    static char any;
    *stream = &any;
    return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent* event) {
    *event = new double(0);
    return ACL_SUCCESS;
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    delete static_cast<double*>(event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
    *static_cast<double*>(event) = dojo::elapsed_microseconds;
    return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
    *milliseconds = (*static_cast<double*>(end) - *static_cast<double*>(start)) / 1000;
    return ACL_SUCCESS;
}
