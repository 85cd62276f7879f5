// The bounded copies that the toolkit gives to host code.
#pragma once

#include <errno.h>
#include <string.h>

#define EOK 0
using errno_t = int;

inline errno_t memcpy_s(void* dst, size_t room, const void* src, size_t bytes) {
    return !dst || !src ? EINVAL : bytes > room ? ERANGE : (memcpy(dst, src, bytes), EOK);
}
inline errno_t memset_s(void* dst, size_t room, int value, size_t bytes) {
    return !dst ? EINVAL : bytes > room ? ERANGE : (memset(dst, value, bytes), EOK);
}
