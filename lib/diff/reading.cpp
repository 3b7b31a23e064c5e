#include "lib/diff/reading.h"

#include "formats/base/memory.h"
#include "lib/rows/merge/many_parts.h"
#include "lib/scan/bound_scan.h"

namespace parts {
namespace {

std::vector<std::string> compared_names(const ComparisonPlan& plan) {
    std::vector<std::string> names;
    for (const ComparedColumn& column : plan.columns)
        names.push_back(column.name);
    return names;
}

} // namespace

uint64_t Reading::bytes(const ComparisonPlan& plan) const {
    const uint64_t working = memory_budget().working_bytes();
    const uint64_t readers =
        bytes_to_open(parts, merged ? stored_column_names(*table.definition) : compared_names(plan));
    return std::min(working, readers + (merged ? working / 4 : 4 * BatchLimits().bytes));
}

Digest Reading::digest(const ComparisonPlan& plan) const {
    Digest digest(plan.columns.size());
    const auto add = [&](const Block& block) { digest.add(block, plan.columns, table.context); };
    if (!merged) {
        for_each_stored_batch(table.definition.get(), parts, compared_names(plan), add);
        return digest;
    }
    // What the rule leaves of one column can depend on all the others.
    const TableDefinition& definition = *table.definition;
    const std::vector<std::string> names = stored_column_names(definition);
    const RowRule rule{.engine = definition.engine.kind};
    std::unique_ptr<RowSource> rows = merge_many_parts(definition, rule, parts, names);
    // A summed map keeps an entry that has wrapped round to zero until its next merge, which a replica may have had.
    if (rule.engine == Engine::summing)
        rows = apply_rule(definition, rule, names, std::move(rows));
    while (const std::optional<Block> block = rows->next())
        add(*block);
    return digest;
}

} // namespace parts
