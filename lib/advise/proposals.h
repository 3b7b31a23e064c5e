#pragma once

#include "lib/query/query.h"

namespace parts {

struct WeightedQuery {
    Query query;
    double bytes = 0; ///< What all its runs read now.
};

enum class ChangeKind : uint8_t { projection, index };

struct Proposal {
    ChangeKind kind = ChangeKind::projection;
    std::string name;       ///< One that the table does not use.
    std::string definition; ///< What follows the name in ALTER TABLE ... ADD.
};

/// Projections and skip indexes that might serve the queries. Queries that call for the same key share a projection,
/// which has the columns or the aggregates of them all. Of each kind, only a fixed number are given: those whose
/// queries read the most. A group is tried as a whole: it is one change, or an index for each side of an OR.
std::vector<std::vector<Proposal>> propose_changes(const TableDefinition& table,
                                                   const std::vector<WeightedQuery>& queries);

} // namespace parts
