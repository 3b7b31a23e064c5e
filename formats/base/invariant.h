#pragma once

#include <stdexcept>
#include <string>

namespace parts {

/// Stops at a bug in this program before it can write a wrong part. Bad input is an Error instead, never a broken
/// invariant. Every build checks these, so they belong once in a batch and not in a loop over rows.
inline void assert_invariant(bool holds, const char* invariant) {
    if (!holds) [[unlikely]]
        throw std::logic_error(std::string("broken invariant: ") + invariant);
}

} // namespace parts
