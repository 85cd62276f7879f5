// Places the arrays that a kernel declares in a memory of its core (see `arrays.py`).
#include "dojo/tensors.h"
#include "runtime.h"

namespace dojo {
namespace {

struct Name {
    std::string text;
    void send() const { put_text(('"' + text + '"').c_str()); }
};

}  // namespace

int64_t dynamic_ub_bytes = 0;

void* place_array(int position, int64_t bytes, const char* name, Here here) {
    if (running_thread || (bytes < 0 && !in_kernel())) {
        if (!is_ub({position, 0})) lacks("an array of SIMT threads outside UB", here);
        return array_of_threads(bytes, name, __builtin_return_address(0));
    }
    if (!in_kernel()) lacks("an array on the chip that is declared outside a function", here);
    if (bytes < 0) {
        void*& shared = core().dynamic_ub;
        return shared ? shared : shared = place_array(position, dynamic_ub_bytes, name, here);
    }
    auto memory = static_cast<AscendC::TPosition>(position);
    int32_t handle = make("PlaceArray", here, memory, bytes, Name{name});
    int64_t start =
        ask<int64_t>(".GetPhyAddr", here, AscendC::LocalTensor<uint8_t>::Of(memory, handle, bytes), 0);
    return is_ub({position, 0}) ? window_of_buffer(handle, start, start + bytes, start)
                                : window_of(memory, start);
}

}  // namespace dojo
