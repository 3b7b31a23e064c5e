#pragma once

#include "formats/base/error.h"

namespace parts {

/// For a version number that none of the supported formats has. Formats count up from 0, so a small number is a newer
/// server's, which is refused. Anything else was never written as a version, and is damage.
inline Error unknown_version(uint64_t version, std::string_view of) {
    constexpr uint64_t highest_plausible = 64;
    const std::string subject = "version " + std::to_string(version) + " of " + std::string(of);
    return version > highest_plausible ? Error::damaged("there is no " + subject)
                                       : Error::refused(subject + " is not supported");
}

} // namespace parts
