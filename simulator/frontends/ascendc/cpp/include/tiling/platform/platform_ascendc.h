// What a host may ask about the chip: an Atlas A2, as in `isa/chips.py`.
#pragma once

#include <stdint.h>

namespace fe {
class PlatFormInfos {};
}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_93,
    RESERVED_VERSION
};

class PlatformAscendC {
  public:
    explicit PlatformAscendC(fe::PlatFormInfos* = nullptr) {}
    uint32_t GetCoreNumAic() const { return 24; }
    uint32_t GetCoreNumAiv() const { return 48; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumVector() const { return 0; }
    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        constexpr uint64_t kKib[] = {64, 64, 128, 512, 192 << 10, 192, 64 << 20, 2, 1, 0};
        bytes = kKib[static_cast<int>(memory)] << 10;
    }
    // Returns the blocks that give each slice of the work a vector core.
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        if (!cubes || cubes > vectors) return slices;
        return (slices + vectors / cubes - 1) / (vectors / cubes);
    }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        return CalcTschBlockDim(slices, cubes, vectors);
    }
};

class PlatformAscendCManager {
  public:
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
