#pragma once

#include "lib/index/derived_writer.h"
#include "lib/schema/definition.h"

namespace parts {

/// Plans statistics.packed for the stored `columns` of a new part; null if it gets none. Refuses if the server that
/// wrote `output.like` may read them in another format. `unchanged` are the sources if the part has exactly their rows:
/// their stored statistics then spare reading them. Otherwise it is empty.
WriterFactory plan_statistics_writer(const TableDefinition& table, const std::vector<NameAndType>& columns,
                                     const DerivedOutput& output, std::vector<const Part*> unchanged);

/// The stored columns of `written` that lack statistics which the definition states for them.
std::vector<std::string> columns_lacking_statistics(const TableDefinition& table, const Part& written);

} // namespace parts
