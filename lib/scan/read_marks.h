#pragma once

#include "formats/part/part.h"
#include "lib/index/mark_search.h"
#include "lib/schema/definition.h"

namespace parts {

/// Feeds these columns of the rows in some marks of a part, without the deleted ones.
void read_marks(const Part& part, const TableDefinition& table, const MarkRanges& ranges,
                const std::vector<std::string>& columns, const std::function<void(const Block&)>& sink);

} // namespace parts
