#pragma once

#include "formats/column/distinct_keys.h"
#include "lib/schema/definition.h"

#include <set>

namespace parts {

/// The columns whose types have to stay: a server refuses the ALTER, or something computed from them would change.
std::set<std::string> columns_with_fixed_types(const TableDefinition& table);

/// Finds a type that holds all the values it is shown, with room to spare: a narrower integer of the same sign, or
/// LowCardinality for strings. Both also inside Array and Nullable.
class SmallerType {
public:
    explicit SmallerType(TypePtr type) : type_(std::move(type)) {}

    void add(const Column& values);
    /// Null if there is none.
    [[nodiscard]] TypePtr found() const;
    /// A sentence on how much of the found type the values use.
    [[nodiscard]] std::string room() const;
    /// The distinct strings, in a column of the type that was given. None for integers.
    [[nodiscard]] Column distinct_strings() const;

private:
    /// Null if none is narrower.
    [[nodiscard]] TypePtr narrowest_integer() const;

    TypePtr type_;
    int64_t least_ = 0;
    uint64_t greatest_ = 0;
    DistinctKeys strings_;
    bool is_ruled_out_ = false;
};

} // namespace parts
