// `dst = a + b` and its kin. Each is the vector instruction, over all of `dst`.
#pragma once

#include "dojo/arithmetic.h"

namespace dojo {

// An operator takes no default argument, so the conversion of its operand notes the line.
template <class T>
struct RightOperand {
    using Type = RightOperand;
    RightOperand(const AscendC::LocalTensor<T>& tensor, DOJO_HERE) : tensor(tensor), here(here) {}
    AscendC::LocalTensor<T> tensor;
    Here here;
};

template <class Action>
struct Pending {
    Action dojo_store;
};
template <class Action>
Pending(Action) -> Pending<Action>;

}  // namespace dojo

namespace AscendC {

#define DOJO_OPERATOR_(sign, Name)                                                               \
    template <class T>                                                                           \
    auto operator sign(const LocalTensor<T>& left, typename dojo::RightOperand<T>::Type right) { \
        return dojo::Pending{[=](const LocalTensor<T>& dst) {                                    \
            Name(dst, left, right.tensor, static_cast<int32_t>(dst.GetSize()), right.here);      \
        }};                                                                                      \
    }
DOJO_OPERATOR_(+, Add)
DOJO_OPERATOR_(-, Sub)
DOJO_OPERATOR_(*, Mul)
DOJO_OPERATOR_(/, Div)
#undef DOJO_OPERATOR_

}  // namespace AscendC
