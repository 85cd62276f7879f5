// Starts SIMT threads: a kernel with four launch arguments, or a function through `asc_vf_call`.
#pragma once

#include <stdint.h>

#include "dojo/launch.h"

#define __simt_vf__
#define __simt_callee__
#define __maxnreg__(registers)
// `__launch_bounds__` is left for the build, which starts each such function with `dojo::bound_threads`.
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)

struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

// Of the thread that is running.
extern dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int32_t warpSize = 32;

namespace dojo {

struct ThreadBody {
    virtual void run() = 0;
    virtual ~ThreadBody() {}
};

// A call is begun, lends its pointers, and is submitted. Its threads run when the vector pipe gets to it.
void begin_threads(dim3 threads, Here here);
void* lend_pointer(const void* pointer, int type);
void submit_threads(ThreadBody* body, Here here);
void make_whole_kernel(dim3 grid, int64_t ub_bytes);  // between the first two
void require_thread(DOJO_HERE);
void bound_threads(int64_t most, Here here);
Here place_of_caller();

// The hooks see only the size of an access, so a pointer's type says how to show its elements.
template <class T>
constexpr int type_hint() {
    if constexpr (__is_integral(T)) return T(-1) < T(0) ? 4 + __builtin_ctz(sizeof(T)) : 0;
    return __is_same(T, float) ? 1 : __is_same(T, _Float16) ? 2 : __is_same(T, __bf16) ? 3 : 0;
}

template <class T>
T lent(T argument) {
    if constexpr (__is_pointer(T) && !__is_same(T, const char*)) {
        using Element = __remove_cv(__remove_pointer(T));
        if constexpr (!__is_function(Element))
            return (T)lend_pointer((const void*)argument, type_hint<Element>());
    }
    return argument;
}

template <class Function, class... Arguments>
ThreadBody* thread_body(Function function, Arguments... arguments) {
    auto call = [=]() mutable { function(arguments...); };
    struct Body : ThreadBody {
        decltype(call) held;
        explicit Body(decltype(call) held) : held(held) {}
        void run() override { held(); }
    };
    return new Body(call);
}

template <class Kernel>
struct ThreadLaunch {
    Kernel kernel;
    dim3 grid, threads;
    int64_t ub_bytes;
    Here here;

    template <class... Arguments>
    uint32_t operator()(Arguments... arguments) {
        bool has_described = false;
        auto on_core = [&](auto&...) {
            if (!has_described) return has_described = true, kernel(arguments...);
            begin_threads(threads, here);
            make_whole_kernel(grid, ub_bytes);
            submit_threads(thread_body(kernel, lent(arguments)...), here);
        };
        return Launch<decltype(on_core)>{on_core, int64_t{grid.x} * grid.y * grid.z, here}(arguments...);
    }
};

template <class Kernel, class Stream>
ThreadLaunch<Kernel> launch_threads(Here here, Kernel kernel, dim3 grid, dim3 threads, int64_t ub_bytes,
                                    const Stream&) {
    return {kernel, grid, threads, ub_bytes, here};
}

// Threads take a part of UB. The program knows that it has some before any kernel starts.
inline bool has_threads = false;
template <auto function>
inline const bool notes_threads = has_threads = true;

}  // namespace dojo

template <auto function, class... Arguments>
__attribute__((always_inline, nodebug)) inline void asc_vf_call(dim3 threads, Arguments... arguments) {
    (void)dojo::notes_threads<function>;
    dojo::Here here = dojo::place_of_caller();
    dojo::begin_threads(threads, here);
    auto call = [](auto&... each) { function(each...); };
    dojo::submit_threads(dojo::thread_body(call, dojo::lent(arguments)...), here);
}
