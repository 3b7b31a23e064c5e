#pragma once

#include "formats/part/part.h"
#include "lib/expr/context.h"

namespace parts {

// A part does not record its keys, but it records their values. These find SQL expressions that give those values.

/// Elements whose values are those of the part's primary index. Nothing if none were found.
std::optional<std::vector<std::string>> guess_primary_key(const Part& part, const ExprContext& context);

/// The columns that the partition key reads.
std::vector<NameAndType> partition_columns(const Part& part);
/// Elements that give each of these parts its partition id. Nothing if none were found.
std::optional<std::vector<std::string>> guess_partition_key(std::span<const Part* const> samples,
                                                            const ExprContext& context);

} // namespace parts
