#pragma once

#include "lib/rows/combine/fold.h"
#include "lib/schema/definition.h"

namespace parts {

/// A column of a block, or an element of a Tuple in it.
struct ValuePlace {
    size_t column = 0;
    std::vector<size_t> elements; ///< The way down through Tuples.
};

/// What becomes of one value, or of the members of one summed map, when the rows of a group are combined.
struct ColumnRule {
    enum Kind : uint8_t { first_row, last_value, sum, aggregate, summed_map };

    Kind kind = first_row;
    TypePtr type;
    std::vector<ValuePlace> places;
    SummedMapShape map;
};

struct ColumnRules {
    std::vector<ColumnRule> all; ///< They cover every column.
    bool drops_zero_rows = false;
};

/// The rule of a Summing, Aggregating or Coalescing engine for blocks that have `columns`. The table's other columns
/// are those that no source stores: they hold defaults, and still decide which rows and maps are summed or dropped.
ColumnRules choose_column_rules(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns);

} // namespace parts
