#pragma once

#include "lib/schema/definition.h"

namespace parts {

/// For a rule that changes what the sorting key reads. A server writes such rows as they come, and its queries then
/// miss some of them.
class KeyOrderGuard {
public:
    /// `key` outlives the guard.
    KeyOrderGuard(const KeyDefinition& key, Error refusal) : key_(key), refusal_(std::move(refusal)) {}

    /// Throws the refusal unless the rows go on in key order.
    void add(const Block& block);

private:
    const KeyDefinition& key_;
    Error refusal_;
    std::vector<Column> last_key_;
};

} // namespace parts
