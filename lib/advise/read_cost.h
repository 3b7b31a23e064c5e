#pragma once

#include "lib/plan/planner.h"

namespace parts {

/// What one read costs a server with default settings.
struct ReadCost {
    std::optional<std::string> chosen;
    std::optional<uint64_t> marks;
    double rows = 0;
    double bytes = 0; ///< Uncompressed, as system.query_log counts them.
    bool fails = false;
};

/// Estimates bytes from samples of the stored table, which outlives it.
///
/// A server reads the filter's columns in every selected granule, and the others only in granules where a row passes.
/// It stops early for a LIMIT if it reads in the order that is asked for.
class CostModel {
public:
    explicit CostModel(const TableIndexes& stored) : stored_(stored) {}

    /// `read` outlives the model.
    ReadCost cost(const TableIndexes& design, const QueryRead& read);

private:
    /// In the whole table.
    struct Matches {
        double rows = 0;
        double rows_of_granules = 0; ///< Of those that hold any.
    };

    double width_of(const std::string& column);
    const Matches& matches_of(const QueryRead& read);
    [[nodiscard]] Matches sample_matches(const Query& query) const;

    const TableIndexes& stored_;
    std::map<std::string, double> widths_;
    std::map<const QueryRead*, Matches> matches_;
};

} // namespace parts
