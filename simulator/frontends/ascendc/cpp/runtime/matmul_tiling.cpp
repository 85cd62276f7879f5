// Asks the simulator for the tiling of a matrix product.
#include "dojo/matmul_tiling.h"

#include "runtime.h"

bool dojo::plan_matmul(const char* tiler, const char* calls, TCubeTiling& tiling) {
    std::string head = fields(Here("", 0), tiler, calls);
    send(Message::Tiling, head.data(), head.size());
    receive(&tiling, sizeof(tiling));
    return tiling.usedCoreNum > 0;
}
