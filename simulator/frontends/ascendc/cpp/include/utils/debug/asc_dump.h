// DumpTensor for raw pointers. The address says which memory is meant.
#pragma once

#include "dojo/system.h"

template <class T>
void asc_dump(T* data, uint32_t description, uint32_t count, DOJO_HERE) {
    using AscendC::TPosition;
    auto start_of = [](TPosition position) { return (uint64_t)dojo::window_of(position, 0); };
    uint64_t offset = (uint64_t)data - start_of(TPosition::GM);
    uint64_t size = start_of(TPosition::A1) - start_of(TPosition::GM);
    if (offset / size <= static_cast<uint64_t>(TPosition::C2PIPE2GM)) {
        auto position = static_cast<TPosition>(offset / size);
        return dojo::call("DumpOnChip", here, position, offset % size, dojo::Type<T>(), description, count);
    }
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    AscendC::DumpTensor(tensor, description, count, {}, here);
}

#define DOJO_DUMP(name)                                                   \
    template <class T>                                                    \
    void name(T* data, uint32_t description, uint32_t count, DOJO_HERE) { \
        asc_dump(data, description, count, here);                         \
    }
DOJO_DUMP(asc_dump_gm)
DOJO_DUMP(asc_dump_ubuf)
DOJO_DUMP(asc_dump_l1buf)
DOJO_DUMP(asc_dump_cbuf)
#undef DOJO_DUMP
