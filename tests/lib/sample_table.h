#pragma once

#include "lib/table/discovery.h"
#include "lib/table/load_definition.h"

namespace parts {

/// A table of testdata/shop.sql, with its active parts.
struct SampleTable {
    explicit SampleTable(const std::string& name)
        : found(find_one_table({PARTS_TESTDATA "/server/data/shop/" + name})),
          definition(require_definition(found, {})), parts(load_parts(found.selected_places())) {}

    FoundTable found;
    TableDefinitionPtr definition;
    std::vector<Part> parts;
};

} // namespace parts
