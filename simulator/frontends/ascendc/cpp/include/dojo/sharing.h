// How cores talk to each other through GM.
#pragma once

#include "dojo/sync.h"
#include "dojo/system.h"

namespace dojo {

template <class T>
AscendC::GlobalTensor<T> tensor_from(const volatile T* address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(const_cast<T*>(address));
    return tensor;
}

// One core's signal, in a block of 32 bytes.
struct Signal {
    AscendC::GlobalTensor<int32_t> cell;
    Here here;

    Signal(const AscendC::GlobalTensor<int32_t>& workspace, int64_t number, Here here)
        : cell(workspace[8 * number]), here(here) {}
    int32_t read() const { return ask<int32_t>("Poll", here, cell); }
    void write(int32_t value) const { call("WriteGmByPassDCache", here, cell, Element{value}); }
};

inline int64_t vector_cores() { return block_num * AscendC::GetSubBlockNum(); }

inline void flip_signal(const AscendC::GlobalTensor<int32_t>& workspace, int32_t block, int32_t event,
                        int32_t to, Here here) {
    if (ASCEND_IS_AIC) return;
    Signal signal(workspace, vector_cores() * event + block, here);
    AscendC::PipeBarrier<PIPE_ALL>(here);
    while (signal.read() != !to) {
    }
    signal.write(to);
}

}  // namespace dojo

namespace AscendC {

enum class MemDsbT { ALL, DDR, UB, SEQ };

template <MemDsbT>
void DataSyncBarrier(DOJO_HERE) {
    dojo::call("DataSyncBarrier", here);
}
template <class T>
T ReadGmByPassDCache(const volatile T* address, DOJO_HERE) {
    return dojo::ask<T>("ReadGmByPassDCache", here, dojo::tensor_from(address));
}
template <class T>
void WriteGmByPassDCache(T* address, T value, DOJO_HERE) {
    dojo::call("WriteGmByPassDCache", here, dojo::tensor_from(address), dojo::Element{value});
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
           DOJO_HERE) {
    dojo::flip_signal(workspace, block, event, 1, here);
}
template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
            DOJO_HERE) {
    dojo::flip_signal(workspace, block, event, 0, here);
}

// Each core's signal counts the turns that it has finished.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& workspace,
                                          const LocalTensor<int32_t>& scratch, DOJO_HERE) {
    if (ASCEND_IS_AIC) return;
    dojo::Signal(workspace, GetBlockIdx(), here).write(0);
    DataSyncBarrier<MemDsbT::DDR>(here);
    SyncAll(workspace, scratch, 0, here);
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, DOJO_HERE) {
    if (ASCEND_IS_AIC) return;
    PipeBarrier<PIPE_ALL>(here);
    int64_t own = GetBlockIdx();
    int32_t turns = dojo::Signal(workspace, own, here).read() + (own > 0);
    dojo::Signal previous(workspace, (own ? own : dojo::vector_cores()) - 1, here);
    while (previous.read() < turns) {
    }
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, DOJO_HERE) {
    if (ASCEND_IS_AIC) return;
    dojo::Signal own(workspace, GetBlockIdx(), here);
    PipeBarrier<PIPE_ALL>(here);
    own.write(own.read() + 1);
}

}  // namespace AscendC
