#include "tests/fuzz/target.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        parts::fuzz({reinterpret_cast<const char*>(data), size});
    } catch (const parts::Error& error) {
        parts::require(!error.cause.empty());
    }
    return 0;
}
