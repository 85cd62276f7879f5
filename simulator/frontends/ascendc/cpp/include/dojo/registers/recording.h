// A vector function runs here as plain C++, but its operations are only recorded. The record goes to the
// simulator as one call when the function ends (see `runtime/vector_functions.cpp`).
#pragma once

#include <initializer_list>

#include "dojo/call.h"

namespace dojo {

// What an operation has besides its registers.
enum StepTraits : uint32_t {
    kNumber = 1,
    kFloatBits = 2,     // The number is a float's bits, which do not count up from round to round.
    kAddress = 4,       // in UB
    kLoadsLanes = 8,    // The number is the lanes that are meant. The next mask on the register sets it.
    kCountsLanes = 16,  // It makes a mask of the first `number` lanes.
    kCopiesMask = 32,
    kMasked = 64,  // The last register is a mask.
};

// All that is fixed at one place in the source. `register_steps.py` gives each name its meaning.
struct Form {
    const char *name, *type = "", *other_type = "";
    uint32_t traits = 0;
    int32_t modes[3] = {};
    int32_t stored_bytes = 0;  // from the address on, at most
};
constexpr int32_t kAnywhere = 1 << 20;

// A register is known by its address, and by the line that declares it, with which its object starts. The
// address alone would not do, since the locals of two functions share the stack.
using Declared = uint16_t;

// The registers that are written come first.
void record(Here here, const Form& form, std::initializer_list<const void*> registers, int64_t number = 0,
            const void* address = nullptr);

// An unaligned store leaves its last bytes in `tail`, until the next one or its end writes them.
void continue_unaligned_store(const void* tail, const void* start, const void* stop, Here here);
void end_unaligned_store(const void* tail, Here here);

// The register AR, and what Squeeze leaves for it, as registers of the recording.
struct Squeezed {
    Declared kept, stored;
};
const Squeezed& squeezed(Here here);
void clear_squeezed();

struct VectorFunction {
    explicit VectorFunction(DOJO_HERE);
    ~VectorFunction();
};

template <class T>
constexpr const char* kTypeName = type_name<T>();

}  // namespace dojo
