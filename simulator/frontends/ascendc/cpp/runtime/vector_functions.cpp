// Records the operations of a vector function, and sends them as one call. `vector_functions.py` reads it.
//
// The call's site holds the function's shape: its steps, its loops and their strides. So the shape is sent
// and staged once. Buffers, first addresses, scalars and numbers of rounds are the words of each call.
#include <string.h>

#include <array>
#include <unordered_map>

#include "dojo/registers/recording.h"
#include "dojo/tensors.h"
#include "folding.h"
#include "runtime.h"

namespace dojo {
namespace {

constexpr size_t kMostRegisters = 5, kMostSteps = 4000;
constexpr int64_t kUnknown = -1;

// One operation at one place, on the same registers and the same buffer.
struct Key {
    const char *name, *type, *other_type, *file;
    int32_t modes[3], line;
    uint64_t registers[kMostRegisters];
    int64_t buffer;  // a handle, or 0
    bool operator==(const Key& other) const { return !memcmp(this, &other, sizeof(Key)); }
};

struct Hash {
    size_t operator()(const Key& key) const {
        size_t hash = size_t(key.name) + key.line * 977 + key.buffer;
        for (uint64_t each : key.registers) hash = hash * 31 + each;
        return hash;
    }
};

struct Shape {
    int64_t site, buffer;
    uint32_t traits;
    std::vector<int32_t> registers;
};

// What helps to guess how many lanes of a load are meant. A wrong guess costs only time.
struct Register {
    int64_t lanes = kUnknown;            // of a mask
    int64_t word = kUnknown, folds = 0;  // where the load that filled it has its count
};

struct Tail {
    const void* stop;  // null if only the simulator knows it
    Here here{nullptr, 0};
};

struct Range {
    int64_t start = INT64_MAX, stop = 0;
};

}  // namespace

struct Recording {
    Here here;
    int depth = 1;  // One vector function may call another.
    Folding folding;
    std::unordered_map<Key, int32_t, Hash> numbers;
    std::vector<Shape> shapes;
    std::unordered_map<uint64_t, int32_t> names;
    std::vector<Register> registers;
    std::map<const void*, Tail> tails;
    std::map<int64_t, Range> stored;  // by buffer
    Squeezed squeezed;
    bool knows_squeezed = false;
};

namespace {

Recording& recording(const char* name, Here here) {
    if (!core().recording) stop("invalid-kernel.cpp-outside-vf", name, here);
    return *core().recording;
}

// Addresses leave their top 16 bits free.
uint64_t identity_of(const void* object) {
    Declared line;
    memcpy(&line, object, sizeof(line));
    return uint64_t(object) | uint64_t{line} << 48;
}

int32_t shape_of(Recording& into, const Key& key, uint32_t traits) {
    auto [found, is_new] = into.numbers.try_emplace(key, into.shapes.size());
    if (!is_new) return found->second;
    std::string description = std::string("[\"") + key.type + "\",\"" + key.other_type + '"';
    for (int32_t mode : key.modes) description += ',' + std::to_string(mode);
    Shape shape{
        site_number(fields(Here(key.file, key.line), key.name, description + ']')), key.buffer, traits, {}};
    for (uint64_t each : key.registers) {
        if (each) shape.registers.push_back(into.names.try_emplace(each, into.names.size()).first->second);
    }
    into.registers.resize(into.names.size());
    into.shapes.push_back(std::move(shape));
    return found->second;
}

void guess_lanes(Recording& into, const Shape& shape, int64_t number) {
    if (shape.registers.empty()) return;
    Folding& folding = into.folding;
    Register &first = into.registers[shape.registers[0]], &last = into.registers[shape.registers.back()];
    int64_t lanes = shape.traits & (kMasked | kCopiesMask) ? last.lanes : kUnknown;
    for (int32_t name : shape.registers) {
        Register& each = into.registers[name];
        if (each.word != kUnknown && each.folds == folding.folds && lanes != kUnknown && &each != &last)
            folding.words[each.word].value = lanes;
        each.word = kUnknown;
    }
    first.lanes = shape.traits & kCountsLanes ? number : shape.traits & kCopiesMask ? lanes : kUnknown;
    if (shape.traits & kLoadsLanes) first.word = folding.words.size() - 1, first.folds = folding.folds;
}

// Writes nodes as JSON. `strides` has those of each loop around them, from the word `word` on.
struct Writer {
    const Recording& from;
    std::vector<int64_t> sites;
    std::vector<const int64_t*> strides;
    size_t word = 0;

    void write(const std::vector<Folding::Node>& nodes) {
        for (const Folding::Node& node : nodes)
            node.shape < 0 ? write_loop(node) : write_step(from.shapes[node.shape]);
    }

    void write_loop(const Folding::Node& node) {
        const Folding::Loop& loop = *from.folding.loops[~node.shape];
        open_list("loop", "");
        put_word(node.rounds);
        strides.push_back(loop.strides.data());
        write(loop.body);
        strides.pop_back();
        close_list();
    }

    void write_step(const Shape& shape) {
        size_t part = std::find(sites.begin(), sites.end(), shape.site) - sites.begin();
        if (part == sites.size()) sites.push_back(shape.site);
        open_list("step", !(shape.traits & kAddress) ? "" : shape.buffer ? "tensor" : "address");
        put_fixed(part);
        open_list("registers", "");
        for (int32_t name : shape.registers) put_fixed(name);
        close_list();
        if (shape.buffer) put_word(shape.buffer);
        for (uint32_t trait : {kAddress, kNumber}) {
            if (!(shape.traits & trait)) continue;
            open_list("strides", "");
            for (const int64_t*& each : strides) put_fixed(*each++);
            close_list();
            put_word(from.folding.words[word++].value);
        }
        close_list();
    }
};

size_t steps_in(const Folding& folding, const std::vector<Folding::Node>& nodes) {
    size_t steps = 0;
    for (const auto& node : nodes)
        steps += node.shape < 0 ? steps_in(folding, folding.loops[~node.shape]->body) : 1;
    return steps;
}

void require_short(const Recording& function, size_t steps) {
    if (steps > kMostSteps)
        stop("limit-exceeded.cpp-vf-steps", std::to_string(kMostSteps).c_str(), function.here);
}

void send_call(const Recording& function) {
    require_short(function, steps_in(function.folding, function.folding.nodes));
    Writer writer{function, {}, {}};
    begin_call("VectorFunction", function.here);
    writer.write(function.folding.nodes);
    open_list("sites", "");
    for (int64_t site : writer.sites) put_fixed(site);
    close_list();
    end_call();
}

}  // namespace

VectorFunction::VectorFunction(Here here) {
    if (!in_kernel()) stop("invalid-kernel.cpp-on-host", "__simd_vf__", here);
    finish_raw_store();
    if (Recording*& current = core().recording) {
        ++current->depth;
    } else {
        current = new Recording();
        current->here = here;
    }
}

VectorFunction::~VectorFunction() {
    finish_raw_store();
    Recording* function = core().recording;
    if (--function->depth) return;
    for (auto& [_, tail] : function->tails) stop("invalid-kernel.cpp-unfinished-store", "", tail.here);
    core().recording = nullptr;
    if (!function->folding.nodes.empty()) send_call(*function);
    delete function;
}

void record(Here here, const Form& form, std::initializer_list<const void*> registers, int64_t number,
            const void* address) {
    // An assignment has no line of its own.
    if (!here.file)
        here = core().recording ? core().recording->here : place_of_code(__builtin_return_address(0));
    Recording& into = recording(form.name, here);
    finish_raw_store();
    Key key = {form.name,
               form.type,
               form.other_type,
               here.file,
               {form.modes[0], form.modes[1], form.modes[2]},
               here.line,
               {},
               0};
    std::transform(registers.begin(), registers.end(), key.registers, identity_of);
    Folding& folding = into.folding;
    size_t first_word = folding.words.size();
    if (form.traits & kAddress) {
        InBuffer at = locate_in_ub(address);
        if (at.buffer < 0) stop("invalid-kernel.cpp-not-in-ub", form.name, here);
        key.buffer = at.buffer;
        folding.words.push_back({at.offset, true});
        if (form.stored_bytes) {
            Range& range = into.stored[at.buffer];
            range = {std::min(range.start, at.offset), std::max(range.stop, at.offset + form.stored_bytes)};
        }
    }
    if (form.traits & kNumber) folding.words.push_back({number, !(form.traits & kFloatBits)});
    int32_t shape = shape_of(into, key, form.traits);
    guess_lanes(into, into.shapes[shape], number);
    folding.add(shape, first_word);
    require_short(into, folding.nodes.size());
}

// C++ needs a loaded value at once, so it is fetched before the function runs. The step only checks it.
void record_scalar_access(const void* address, size_t size, const int64_t* stored_bits, Here here) {
    static const char* const types[] = {"u8", "u16", "u32", "u64"};
    const char* type = types[__builtin_ctz(size)];
    if (stored_bits) {
        Form form = {"StoreScalar", type, "", kAddress | kNumber | kFloatBits, {}, int32_t(size)};
        return record(here, form, {}, *stored_bits, address);
    }
    InBuffer at = locate_in_ub(address);
    for (auto& [buffer, range] : core().recording->stored) {
        bool meets = range.start < at.offset + int64_t(size) && at.offset < range.stop;
        if (buffer == at.buffer ? meets : !buffer || !at.buffer) stop("unsupported.cpp-vf-scalar", "", here);
    }
    record(here, {"LoadScalar", type, "", kAddress}, {}, 0, address);
}

void require_allowed_in_vector_function(const char* name, Here here) {
    for (const char* allowed : {".GetPhyAddr", "Load", "Wait"}) {
        if (!strcmp(name, allowed)) return;
    }
    stop("unsupported.cpp-in-vf", name + (name[0] == '.'), here);
}

void continue_unaligned_store(const void* tail, const void* start, const void* stop, Here here) {
    auto& tails = recording("StoreUnAlign", here).tails;
    if (auto found = tails.find(tail); found != tails.end() && found->second.stop != start)
        dojo::stop("invalid-kernel.cpp-unfinished-store", "", found->second.here);
    if (stop && size_t(stop) % AscendC::ONE_BLK_SIZE == 0) {
        tails.erase(tail);
    } else {
        tails[tail] = {stop, here};
    }
}

void end_unaligned_store(const void* tail, Here here) {
    recording("StoreUnAlignPost", here).tails.erase(tail);
}

void clear_squeezed() {
    Recording* function = core().recording;
    core().squeezed_is_clear = true;
    if (function) function->knows_squeezed = false;
}

const Squeezed& squeezed(Here here) {
    Recording& function = recording("Squeeze", here);
    if (!function.knows_squeezed) {
        if (!core().squeezed_is_clear) lacks("Squeeze<STORE_REG> without ClearSpr", here);
        record(here, {"ClearSpr"}, {&function.squeezed.stored});
    }
    function.knows_squeezed = true, core().squeezed_is_clear = false;
    return function.squeezed;
}

}  // namespace dojo
