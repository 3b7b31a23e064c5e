#pragma once

#include "lib/index/mark_search.h"
#include "lib/query/plan_settings.h"

namespace parts {

constexpr std::string_view min_max_count_projection = "_minmax_count_projection";
constexpr std::string_view exact_count_projection = "_exact_count_projection";

/// What is read of one part, in the table or in a projection.
struct PartRead {
    size_t part = 0; ///< A position in TableIndexes::parts.
    MarkRanges ranges;
    MarkRanges exact; ///< Those in which every row passes the filter.
    uint64_t rows = 0;
};

using PartReads = std::vector<PartRead>;

uint64_t count_marks(const PartReads& reads);
uint64_t count_rows(const PartReads& reads);

/// What is left of the table after one index.
struct PruningStep {
    std::string name;
    uint64_t parts = 0;
    uint64_t marks = 0;
};

/// ClickHouse would fail the query because of a setting.
struct PlanFailure {
    std::string code; ///< ClickHouse's name: "PROJECTION_NOT_USED".
    std::string cause;
};

enum class ProjectionRole : uint8_t { unused, filter, read };

struct UncoveredPart {
    size_t part = 0;
    uint64_t marks = 0;
    bool broken = false;
};

/// What a projection would cost, on the parts that the table's indexes and earlier projections have left.
struct ProjectionCost {
    PartReads reads; ///< In the projection's own parts.
    std::vector<UncoveredPart> uncovered;
    uint64_t projection_marks = 0;
    uint64_t uncovered_marks = 0;
    uint64_t rows = 0; ///< Of both.
    /// With every part covered: scaled from the covered parts, so an estimate. Nothing if none or all are covered.
    std::optional<uint64_t> marks_if_materialized;

    [[nodiscard]] uint64_t marks() const { return projection_marks + uncovered_marks; }
};

struct Candidate {
    std::string name;
    bool is_aggregate = false;
    bool hypothetical = false;
    ProjectionRole role = ProjectionRole::unused;
    std::optional<ProjectionCost> cost; ///< Nothing if it cannot answer the query or was not examined.
    uint64_t parts_excluded = 0;        ///< The parts in which its index showed that no row matches.
    std::string reason;
    std::string remedy;       ///< A change after which it would be read. Empty if none was found.
    bool could_serve = false; ///< By its definition, it can answer the query and would help.
    /// As an index: the marks of its own parts in which it finds the table's rows.
    PartReads index_reads;
};

struct PlanRead {
    std::string projection; ///< Empty for the table.
    PartReads parts;
};

/// What the filter can use. Apart from the projection indexes, this follows from the definitions alone.
struct UsedIndexes {
    std::vector<std::string> partition_key;          ///< Those of its expressions whose columns are restricted.
    std::vector<std::string> key_columns;            ///< The leading columns of the primary key that are restricted.
    std::vector<std::string> projection_key_columns; ///< The same for the chosen projection.
    std::vector<std::string> skip_indexes;
    std::vector<std::string> projection_indexes; ///< Projections with _part_offset, which pick rows of the table.

    [[nodiscard]] bool empty() const {
        return partition_key.empty() && key_columns.empty() && skip_indexes.empty() && projection_indexes.empty();
    }
};

/// The plan of one read of a table.
struct Plan {
    bool has_data = false; ///< It was made from the parts' indexes, and not from the definition alone.
    std::optional<std::string> chosen;
    /// Nothing where metadata alone answers, or the table's parts are not at hand.
    std::optional<uint64_t> marks, base_marks;
    /// Those of `marks` that are left once projection indexes have picked rows. Nothing if their rows are not at hand.
    std::optional<uint64_t> marks_read;
    uint64_t total_marks = 0;
    bool is_from_metadata = false; ///< Row counts or min-max files answer the query.
    UsedIndexes uses;
    std::vector<PruningStep> steps;
    std::vector<PlanRead> reads; ///< In the order picked; the table comes last.
    std::vector<Candidate> candidates;
    std::optional<PlanFailure> failure;

    PlanSettings settings;
    std::vector<std::string> inexact; ///< What could change the answer and is not modelled.
    std::vector<std::string> warnings;

    [[nodiscard]] bool scans_table() const { return !chosen && !is_from_metadata && uses.empty(); }
};

} // namespace parts
