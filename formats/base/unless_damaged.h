#pragma once

#include "formats/base/error.h"

namespace parts {

/// Runs `attempt` as far as it gets before it meets damage. Any other failure passes.
template <class Attempt>
void unless_damaged(Attempt attempt) try {
    attempt();
} catch (const Error& error) {
    if (error.kind != ErrorKind::damaged)
        throw;
}

} // namespace parts
