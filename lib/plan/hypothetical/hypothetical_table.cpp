#include "lib/plan/hypothetical/hypothetical_table.h"

#include "lib/index/skip_index.h"
#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/query/linking.h"
#include "lib/schema/binding.h"
#include "lib/sql/grammar.h"
#include "lib/sql/parser.h"

#include <algorithm>

namespace parts {
namespace {

/// Each part is sorted by itself, as a projection of all columns would be.
void reorder(TableIndexes& design, const TableIndexes& stored, const std::vector<OrderItem>& order,
             uint64_t memory_limit) {
    TableDefinition table = *design.definition;
    AstList syntax;
    std::vector<ExprPtr> expressions;
    for (const OrderItem& item : order)
        expressions.push_back(bind_expression(*syntax.emplace_back(item.expression), table.scope()));
    if (std::ranges::any_of(order, &OrderItem::descending))
        design.inexact.emplace_back("a descending what-if key is planned as an ascending one");
    table.primary_key = table.sorting_key = make_key(std::move(syntax), std::move(expressions));
    if (!order.empty()) {
        ProjectionClause sorted{.name = "sorted", .query = select_all_from({})};
        sorted.query.order_by = order;
        const auto hypothetical =
            hypothetical_projection(stored, bind_projection(table, std::move(sorted)), memory_limit);
        design.primary = {stored.parts.size(), [hypothetical](size_t part) {
                              const ProjectionPart& rows = hypothetical->parts[part];
                              if (rows.state != ProjectionPart::State::whole)
                                  throw Error::refused(
                                      "another sorting key cannot be tried on a compact part with deleted rows");
                              return rows.index;
                          }};
    }
    design.definition = std::make_shared<const TableDefinition>(std::move(table));
    design.is_reordered = true;
}

} // namespace

void add_hypothetical_index(TableIndexes& design, const TableIndexes& stored, const IndexClause& clause) {
    TableDefinition table = *design.definition;
    const SkipIndexDefinition index = bind_skip_index(table, clause);
    if (const std::string obstacle = skip_index_obstacle(index); !obstacle.empty())
        throw Error::refused("the index " + clause.name + " cannot be tried: " + obstacle);
    std::erase_if(table.indexes, [&](const SkipIndexDefinition& old) { return old.name == clause.name; });
    table.indexes.push_back(index);
    design.definition = std::make_shared<const TableDefinition>(std::move(table));
    design.unbuilt_indexes.erase(clause.name);
    design.hypothetical_indexes[clause.name] = {
        stored.parts.size(),
        [index, &stored](size_t part) { return build_index_granules(index, stored.parts[part], *stored.definition); }};
}

TableIndexes hypothetical_table(const TableIndexes& stored, const std::vector<std::string>& definitions,
                                uint64_t memory_limit) {
    stored.require_rows("a what-if");
    TableIndexes design = stored;
    const std::vector<IndexClause>& declared = stored.definition->syntax.indexes;
    std::vector<std::string> projections;
    for (const std::string& text : definitions) {
        TokenCursor in(text);
        if (in.accept("ALTER TABLE"))
            grammar::qualified_name(in);
        if (!in.accept("ADD"))
            in.accept("MODIFY");
        const auto named = std::ranges::find(declared, text, &IndexClause::name);
        if (in.accept("ORDER BY")) {
            const std::vector<OrderItem> order = grammar::sorting_key(in);
            in.expect_end();
            reorder(design, stored, order, memory_limit);
        } else if (in.at("INDEX") && in.at_name(1)) {
            add_hypothetical_index(design, stored, parse_index(text.substr(in.peek().offset)));
        } else if (named != declared.end() && stored.definition->find_projection(text) == nullptr) {
            add_hypothetical_index(design, stored, *named);
        } else {
            projections.push_back(text);
        }
    }
    design.projections = projections_with(stored, projections, memory_limit);
    return design;
}

} // namespace parts
