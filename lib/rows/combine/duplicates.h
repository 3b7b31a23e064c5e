#pragma once

#include "lib/schema/definition.h"

namespace parts {

/// Those of `columns` that the block has, in a form in which rows compare equal if DEDUPLICATE finds them so.
Block compared_values(const TableDefinition& table, const Block& block, const std::vector<std::string>& columns);

/// DEDUPLICATE: a byte for each row, 0 where an earlier row agrees with it in all of `columns`.
Buffer<uint8_t> first_of_duplicates(const TableDefinition& table, const Block& block,
                                    const std::vector<std::string>& columns);

} // namespace parts
