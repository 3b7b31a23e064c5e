#include "lib/advise/proposals.h"
#include "tests/lib/one_table_catalog.h"

#include <doctest/doctest.h>

#include <set>

namespace parts {
namespace {

std::set<std::string> proposed_projections(const std::vector<std::string>& queries) {
    OneTableCatalog catalog;
    std::vector<BoundStatement> statements;
    std::vector<WeightedQuery> weighted;
    for (const std::string& sql : queries)
        weighted.push_back({statements.emplace_back(catalog.bind(sql)).reads.at(0).query, 1});
    std::set<std::string> definitions;
    for (const std::vector<Proposal>& group : propose_changes(*catalog.table, weighted))
        for (const Proposal& proposal : group)
            if (proposal.kind == ChangeKind::projection)
                definitions.insert(proposal.definition);
    return definitions;
}

} // namespace

TEST_CASE("queries that group by the same key get one projection with all their aggregates") {
    CHECK(proposed_projections(
              {"SELECT city, max(ms) FROM t GROUP BY city", "SELECT city, min(id) FROM t GROUP BY city"}) ==
          std::set<std::string>{"(SELECT city, max(ms), min(id) GROUP BY city)"});
}

TEST_CASE("a filter calls for a projection sorted by its column, and a read of everything for none") {
    CHECK(proposed_projections({"SELECT ms FROM t WHERE ms = 5"}) == std::set<std::string>{"(SELECT ms ORDER BY ms)"});
    CHECK(proposed_projections({"SELECT url FROM t"}).empty());
}

} // namespace parts
