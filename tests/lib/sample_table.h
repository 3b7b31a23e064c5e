#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// A table of testdata/shop.sql, with its active parts.
struct SampleTable {
    explicit SampleTable(const std::string& name)
        : found(open_table({PARTS_TESTDATA "/server/data/shop/" + name})), definition(found.definition),
          parts(found.load(found.selected_places())) {}

    TableSnapshot found;
    TableDefinitionPtr definition;
    std::vector<Part> parts;
};

} // namespace parts
