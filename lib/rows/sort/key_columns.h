#pragma once

#include "lib/rows/sort/key_order.h"
#include "lib/schema/definition.h"

namespace parts {

/// Makes each element of a table's key a column of the blocks, so that they can be sorted and merged by it.
class KeyColumns {
public:
    /// `names` are the blocks' columns, which include those that the key reads.
    KeyColumns(const KeyDefinition& key, const std::vector<std::string>& names);

    /// The places in blocks that have passed `add_to`.
    [[nodiscard]] const SortKey& key() const { return key_; }
    /// Appends the elements that must be computed.
    [[nodiscard]] Block add_to(Block block) const;
    [[nodiscard]] Block remove_from(Block block) const;

private:
    size_t given_;
    SortKey key_;
    std::vector<ExprPtr> computed_;
};

} // namespace parts
