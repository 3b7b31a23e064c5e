#pragma once

#include "formats/base/error.h"

#include <cstdlib>
#include <string_view>

namespace parts {

/// Each target defines this. It may throw an Error; anything else that ends it is a finding.
void fuzz(std::string_view input);

/// Removes the first line of `input` and returns it.
inline std::string_view take_line(std::string_view& input) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    return line;
}

inline uint8_t take_byte(std::string_view& input) {
    if (input.empty())
        throw Error::damaged("the input is too short");
    const auto byte = static_cast<uint8_t>(input.front());
    input.remove_prefix(1);
    return byte;
}

inline void require(bool holds) {
    if (!holds)
        std::abort();
}

} // namespace parts

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
