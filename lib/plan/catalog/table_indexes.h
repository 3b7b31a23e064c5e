#pragma once

#include "lib/index/mark_search.h"
#include "lib/index/statistics/statistics_condition.h"
#include "lib/table/snapshot.h"

#include <map>
#include <set>

namespace parts {

/// A value for each part, made on first use. Copies share them. Threads may ask for different parts at once.
template <class Value>
class PerPart {
public:
    PerPart() = default;
    PerPart(size_t parts, std::function<Value(size_t)> make)
        : values_(std::make_shared<std::vector<std::optional<Value>>>(parts)), make_(std::move(make)) {}

    const Value& operator[](size_t part) const {
        std::optional<Value>& value = (*values_)[part];
        return value ? *value : value.emplace(make_(part));
    }

private:
    std::shared_ptr<std::vector<std::optional<Value>>> values_;
    std::function<Value(size_t)> make_;
};

struct ProjectionPart {
    enum class State : uint8_t { missing, broken, whole };

    State state = State::missing;
    SparseIndex index;
    std::shared_ptr<const ColumnList> columns;        ///< Null if it has all that the definition names.
    uint64_t bytes = 0;                               ///< On disk; an estimate for a hypothetical one.
    std::shared_ptr<const ColumnList> parent_columns; ///< Set together with `columns`.
    std::vector<std::string> moved_columns; ///< The old and new names in the parent's pending renames and drops.
};

struct ProjectionIndexes {
    ProjectionDefinition definition;
    bool hypothetical = false;
    PerPart<ProjectionPart> parts;
    bool is_unbuilt = false; ///< The migrations have it, and the stored table does not yet.
};

/// The key of a projection's index, over the parent's columns.
const std::vector<ExprPtr>& projection_key(const ProjectionDefinition& definition);

using Projections = std::vector<std::shared_ptr<const ProjectionIndexes>>;

/// The active parts of a table that hold rows, with their indexes. Each index is read once, when a plan needs it.
/// A copy shares all that, and may be given other indexes for what-if.
class TableIndexes {
public:
    explicit TableIndexes(const TableSnapshot& found);
    /// A table of which only the definition is at hand.
    TableIndexes(std::string table_name, TableDefinitionPtr table);

    [[nodiscard]] const std::vector<uint64_t>& granule_starts(size_t part) const {
        return is_reordered ? primary[part].granule_starts : parts[part].granule_starts;
    }

    /// Refuses unless the rows are at hand or there are no parts. `purpose` is what needs them.
    void require_rows(const std::string& purpose) const;

    std::string name;
    TableDefinitionPtr definition;
    std::span<const Part> parts;
    bool has_data = false;
    bool has_rows = false;            ///< The parts' columns can be read, which in a snapshot they cannot.
    std::vector<std::string> inexact; ///< What is not known of the table.
    std::vector<std::string> warnings;
    std::shared_ptr<const TableSnapshot> snapshot; ///< Null without data.
    bool has_deleted_rows = false;
    bool has_patch_parts = false;

    PerPart<SparseIndex> primary;
    PerPart<KeyBox> partition; ///< A point for each expression of the partition key.
    PerPart<KeyBox> min_max;   ///< A range for each column that the partition key reads.
    PerPart<StatisticsBounds> statistics;
    Projections projections; ///< In the order declared.

    /// The granules of the skip indexes that no part has yet, by the index's name.
    std::map<std::string, PerPart<std::vector<std::string>>> hypothetical_indexes;
    std::set<std::string> unbuilt_indexes; ///< The migrations have them, and the stored table does not yet.
    bool is_reordered = false; ///< `primary` is that of another sorting key, under which no skip index holds.

private:
    std::shared_ptr<const std::vector<Part>> loaded_;
};

/// primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns.
double unique_prefix_ratio(const TableDefinition& table);

} // namespace parts
