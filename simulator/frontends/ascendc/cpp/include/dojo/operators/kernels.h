// What the generated source around an operator's kernel uses.
#pragma once

#include <tuple>
#include <utility>

#include "dojo/builtins.h"

namespace dojo {

constexpr uint64_t kAnyTilingKey = ~uint64_t{0} - 1;

// `row` is a position in the operator's lists of types.
void add_kernel(const char* op, int row, uint64_t key, void (*run)(void* addresses));

// Fits a parameter of any pointer type.
struct Address {
    void* value;
    template <class T>
    operator T*() const {
        return static_cast<T*>(value);
    }
};
inline Address address_at(void* addresses, int index) { return {static_cast<void**>(addresses)[index]}; }

// The type with this number in `ge::DataType`.
template <int code>
using TypeOfCode =
    std::tuple_element_t<code == 27 ? 13 : code,
                         std::tuple<float, half, int8_t, int32_t, uint8_t, void, int16_t, uint16_t, uint32_t,
                                    int64_t, uint64_t, double, bool, bfloat16_t>>;

template <class Visit, int... numbers>
void for_each_number(Visit visit, std::integer_sequence<int, numbers...>) {
    (visit(std::integral_constant<int, numbers>()), ...);
}
template <int count, class Visit>
void for_each_number(Visit visit) {
    for_each_number(visit, std::make_integer_sequence<int, count>());
}

}  // namespace dojo
