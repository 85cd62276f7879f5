// Tiling data that the host declares with macros. A build gives the kernel a plain struct of the same layout.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

namespace dojo {

// `count` is 0 for a field that is no array.
struct TilingField {
    const char *owner, *type, *name;
    size_t count;
    const TilingField* previous = last;
    static inline const TilingField* last = nullptr;
    TilingField(const char* owner, const char* type, const char* name, size_t count)
        : owner(owner), type(type), name(name), count(count) {
        last = this;
    }
};

// Only an operator project links this in.
__attribute__((weak)) bool add_tiling_class(const char* op, const char* name);

template <class Data>
struct TilingClass {
    size_t GetDataSize() const { return (sizeof(Data) + 7) / 8 * 8; }
    void SaveToBuffer(void* buffer, size_t room) const {
        if (sizeof(Data) <= room) memcpy(buffer, static_cast<const Data*>(this), sizeof(Data));
    }
};

}  // namespace dojo

#define BEGIN_TILING_DATA_DEF(Name)                 \
    class Name : public ::dojo::TilingClass<Name> { \
      public:                                       \
        static constexpr const char* dojo_name = #Name;
#define END_TILING_DATA_DEF \
    }                       \
    ;
#define DOJO_TILING_FIELD(Type, name, count) \
    static inline const ::dojo::TilingField dojo_field_##name{dojo_name, #Type, #name, count};
#define TILING_DATA_FIELD_DEF(Type, name)            \
    Type name##_{};                                  \
    void set_##name(Type value) { name##_ = value; } \
    Type get_##name() const { return name##_; }      \
    DOJO_TILING_FIELD(Type, name, 0)
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                   \
    Type name##_[count] = {};                                                          \
    void set_##name(const Type* values) { memmove(name##_, values, sizeof(name##_)); } \
    Type* get_##name() { return name##_; }                                             \
    DOJO_TILING_FIELD(Type, name, count)
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    alignas(8) Type name{};                      \
    DOJO_TILING_FIELD(alignas(8) Type, name, 0)
#define REGISTER_TILING_DATA_CLASS(Op, Name)                 \
    [[maybe_unused]] static const bool dojo_tiling_of_##Op = \
        ::dojo::add_tiling_class && ::dojo::add_tiling_class(#Op, #Name);
