// What ICPU_RUN_KF and the generated launchers need.
#include "runtime.h"

namespace dojo {
uint64_t tiling_key = 0;
uint8_t* whole_workspace = nullptr;
}  // namespace dojo

namespace AscendC {
void* GmAlloc(size_t bytes, dojo::Here here) { return dojo::allocate(bytes ? bytes : 1, true, here); }
void GmFree(void* address, dojo::Here here) { dojo::release(address, here); }
}  // namespace AscendC
