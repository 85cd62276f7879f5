// A kernel's template arguments, and the tiling key that stands for each choice of them.
#pragma once

#include <stdint.h>

#include <initializer_list>

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (-1)
#define ASCENDC_TPL_OUTPUT(index) (-1)

enum {
    C_DT_FLOAT,
    C_DT_FLOAT16,
    C_DT_INT8,
    C_DT_INT32,
    C_DT_UINT8,
    C_DT_INT16 = 6,
    C_DT_UINT16,
    C_DT_UINT32,
    C_DT_INT64,
    C_DT_UINT64,
    C_DT_DOUBLE,
    C_DT_BOOL,
    C_DT_BF16 = 27
};
enum { C_FORMAT_NCHW, C_FORMAT_NHWC, C_FORMAT_ND, C_FORMAT_NC1HWC0, C_FORMAT_FRACTAL_NZ = 29 };

namespace dojo {

constexpr uint64_t kNoTilingKey = ~uint64_t{0};

struct TemplateValues {
    const char* name = "";
    int bits = 0, count = 0;
    bool by_position = false;  // The key holds a value's position in the list, and not the value.
    uint32_t values[256] = {};

    constexpr TemplateValues() = default;
    template <class... Numbers>
    constexpr TemplateValues(const char* name, int bits, bool by_position, int mode, Numbers... numbers)
        : name(name), bits(bits), by_position(by_position) {
        const int64_t given[] = {static_cast<int64_t>(numbers)..., -1};
        const int64_t* next = given;
        for (int64_t ranges = mode == ASCENDC_TPL_UI_LIST ? 0 : *next++; ranges--; next += 2) {
            for (int64_t value = next[0]; value <= next[1]; ++value) values[count++] = value;
        }
        for (; next < given + sizeof...(numbers); ++next) {
            if (*next >= 0) values[count++] = *next;
        }
    }
    constexpr bool is_named(const char* other) const { return !__builtin_strcmp(name, other); }
};

template <int count>
struct TemplateList {
    TemplateValues each[count];

    // The first argument takes the lowest bits.
    template <class... Numbers>
    constexpr uint64_t key(Numbers... numbers) const {
        const uint64_t given[] = {static_cast<uint64_t>(numbers)...};
        if (sizeof...(numbers) != count) return kNoTilingKey;
        uint64_t key = 0;
        for (int index = 0, shift = 0; index < count; shift += each[index++].bits) {
            int position = 0;
            while (position < each[index].count && each[index].values[position] != given[index]) ++position;
            if (position == each[index].count) return kNoTilingKey;
            key |= (each[index].by_position ? position : given[index]) << shift;
        }
        return key;
    }
};
template <class... Values>
TemplateList(Values...) -> TemplateList<sizeof...(Values)>;

// Every combination of one ASCENDC_TPL_ARGS_SEL has a number.
struct TemplateSelection {
    static constexpr int kMostArguments = 24;
    TemplateValues each[kMostArguments];

    constexpr int combinations() const {
        int product = 1;
        for (const auto& values : each) product *= values.count ? values.count : 1;
        return product;
    }
    constexpr uint32_t value(const char* name, int combination) const {
        for (const auto& values : each) {
            if (values.is_named(name)) return values.values[combination % values.count];
            combination /= values.count ? values.count : 1;
        }
        __builtin_unreachable();
    }
};

}  // namespace dojo

#define ASCENDC_TPL_ARGS_DECL(Op, ...) static constexpr ::dojo::TemplateList dojo_template_list{__VA_ARGS__};
#define DOJO_TPL_LIST(name, bits, ...) \
    ::dojo::TemplateValues(#name, bits, false, ASCENDC_TPL_UI_LIST, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::dojo::TemplateValues(#name, bits, true, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) DOJO_TPL_LIST(name, 1, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) DOJO_TPL_LIST(name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL

#define ASCENDC_TPL_SEL(...) \
    static constexpr ::dojo::TemplateSelection dojo_template_selections[] = {__VA_ARGS__};
#define ASCENDC_TPL_ARGS_SEL(...) \
    ::dojo::TemplateSelection {   \
        {                         \
            __VA_ARGS__           \
        }                         \
    }
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
// A build reads the type from the source.
#define ASCENDC_TPL_KERNEL_TYPE_SEL(type) ::dojo::TemplateValues()

#define GET_TPL_TILING_KEY(...) dojo_template_list.key(__VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
