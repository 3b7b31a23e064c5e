#include "formats/storage/file.h"
#include "tests/fuzz/target.h"

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        const std::string input = parts::read_file(argv[i]);
        LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
    }
}
