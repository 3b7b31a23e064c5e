#pragma once

#include "lib/index/mark_search.h"
#include "lib/table/snapshot.h"

namespace parts {

/// A value for each part, made on first use. Threads may ask for different parts at once.
template <class Value>
class PerPart {
public:
    PerPart(size_t parts, std::function<Value(size_t)> make) : values_(parts), make_(std::move(make)) {}

    const Value& operator[](size_t part) const {
        std::optional<Value>& value = values_[part];
        return value ? *value : value.emplace(make_(part));
    }

private:
    mutable std::vector<std::optional<Value>> values_;
    std::function<Value(size_t)> make_;
};

struct ProjectionPart {
    enum class State : uint8_t { missing, broken, whole };

    State state = State::missing;
    SparseIndex index;
    std::shared_ptr<const ColumnList> columns;        ///< Null if it has all that the definition names.
    uint64_t bytes = 0;                               ///< On disk; an estimate for a hypothetical one.
    std::shared_ptr<const ColumnList> parent_columns; ///< Set together with `columns`.
};

struct ProjectionIndexes {
    ProjectionDefinition definition;
    bool hypothetical = false;
    PerPart<ProjectionPart> parts;
};

/// The key of a projection's index, over the parent's columns.
const std::vector<ExprPtr>& projection_key(const ProjectionDefinition& definition);

using Projections = std::vector<std::shared_ptr<const ProjectionIndexes>>;

/// The active parts of a table that hold rows, with their indexes. Each index is read once, when a plan needs it.
class TableIndexes {
public:
    explicit TableIndexes(const TableSnapshot& found);
    TableIndexes(const TableIndexes&) = delete;
    TableIndexes& operator=(const TableIndexes&) = delete;

    std::string name;
    TableDefinitionPtr definition;
    std::vector<Part> parts;
    bool has_deleted_rows = false;
    bool has_patch_parts = false;

    PerPart<SparseIndex> primary;
    PerPart<KeyBox> partition; ///< A point for each expression of the partition key.
    PerPart<KeyBox> min_max;   ///< A range for each column that the partition key reads.
    Projections projections;   ///< In the order declared.
};

/// primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns.
double unique_prefix_ratio(const TableDefinition& table);

} // namespace parts
