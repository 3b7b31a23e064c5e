#include "lib/query/linking.h"

#include "lib/expr/value_text.h"
#include "lib/sql/lexer.h"
#include "lib/sql/parser.h"
#include "lib/sql/query_text.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t most_nested_queries = 200;
constexpr size_t most_linked_queries = 20'000;

/// What a SELECT sees of the queries around it.
struct OuterScope {
    std::string database;
    /// Later ones hide earlier ones. One without a query is being linked, so its name within it is a recursion.
    std::vector<TableSource> named;
    AstList aliases;
    bool in_expression = false;
    size_t depth = 0;

    [[nodiscard]] const TableSource* find(const std::string& name) const {
        const auto found =
            std::find_if(named.rbegin(), named.rend(), [&](const auto& one) { return one.name == name; });
        return found == named.rend() ? nullptr : &*found;
    }
};

/// Each value as a client would pass it. It may be any constant, such as a parameter of the view around this one.
QueryParameters view_arguments(const Ast& call, const ExprContext& context) {
    QueryParameters values;
    for (const AstPtr& argument : call.arguments) {
        if (!argument->is_call("equals"))
            continue;
        const ExprPtr value = bind_expression(*argument->arguments[1], scope_of({}, context));
        if (value->kind != ExprKind::constant)
            throw Error::usage("the parameter " + argument->arguments[0]->text + " of " + call.text +
                               " is no constant");
        values[to_lower_ascii(argument->arguments[0]->text)] =
            format_value(*value->value, 0, TextStyle::escaped, context);
    }
    return values;
}

class QueryLinker {
public:
    QueryLinker(QueryCatalog& catalog, const ExprContext& context, LinkedQuery& result)
        : catalog_(catalog), context_(context), result_(result) {}

    SelectPtr link(const Select& written, OuterScope around) {
        if (++around.depth > most_nested_queries || ++linked_ > most_linked_queries)
            throw Error::usage("the query has too many subqueries and views, or they nest too deeply",
                               "simplify the query");
        if (!written.branches.empty())
            return link_branches(written, around);
        Select select = written;
        select.inherited = around.aliases;
        declare(select, around);
        link_source(select.from, around);
        // A joined subquery finds an alias of this SELECT where it has no column of that name.
        OuterScope joining = select.joins.empty() ? OuterScope{} : around;
        std::ranges::copy_if(select.columns, std::back_inserter(joining.aliases), is_plain_alias);
        for (Join& join : select.joins)
            link_source(join.source, joining);
        std::ranges::copy_if(select.columns, std::back_inserter(around.aliases),
                             [](const AstPtr& column) { return !column->alias.empty() && is_free_of_names(*column); });
        around.in_expression = true;
        link_expressions(select, around);
        return std::make_shared<const Select>(std::move(select));
    }

private:
    static bool holds_alias(const AstPtr& node) {
        return !node->alias.empty() || std::ranges::any_of(node->arguments, holds_alias);
    }

    static bool is_plain_alias(const AstPtr& column) {
        return !column->alias.empty() && !holds_subquery(column) && !contains_aggregate(column) &&
               std::ranges::none_of(column->arguments, holds_alias);
    }

    static bool is_free_of_names(const Ast& node) {
        return node.kind == AstKind::literal ||
               (node.kind == AstKind::function && std::ranges::all_of(node.arguments, [](const AstPtr& argument) {
                    return is_free_of_names(*argument);
                }));
    }

    /// A query's WITH clause, in the order written, except that its expressions may use any of its queries.
    void declare(Select& select, OuterScope& around) {
        OuterScope inside = around;
        std::ranges::copy_if(select.with, std::back_inserter(inside.aliases), std::not_fn(holds_subquery));
        const size_t first = around.named.size();
        for (const TableSource& written : select.with_queries) {
            TableSource named = written;
            if (inside.find(named.name) == nullptr && !catalog_.resolve(around.database, named.name).is_known())
                inside.named.push_back({.name = named.name});
            named.query = link(*written.query, inside);
            inside.named.push_back(named);
            around.named.push_back(std::move(named));
        }
        inside.in_expression = true;
        for (AstPtr& expression : select.with) {
            expression = link_expression(expression, inside);
            inside.aliases.push_back(expression);
            around.aliases.push_back(expression);
        }
        // The queries inherit the expressions that hold subqueries only now that those are linked.
        for (size_t i = first; i < around.named.size(); ++i) {
            Select inheriting = *around.named[i].query;
            inheriting.inherited = around.aliases;
            around.named[i].query = std::make_shared<const Select>(std::move(inheriting));
        }
    }

    static bool holds_subquery(const AstPtr& node) {
        return node->query || std::ranges::any_of(node->arguments, holds_subquery);
    }

    /// The WITH of the first branch, and the SETTINGS of the last, hold for them all.
    SelectPtr link_branches(const Select& written, OuterScope around) {
        Select first = *written.branches.front();
        declare(first, around);
        first.with_queries.clear();
        std::erase_if(first.with, holds_subquery);
        Select operation{.operation = written.operation, .branches = {link(first, around)}};
        for (size_t i = 1; i < written.branches.size(); ++i)
            operation.branches.push_back(link(*written.branches[i], around));
        Select whole = select_all_from({.query = std::make_shared<const Select>(std::move(operation))});
        whole.settings = written.settings;
        if (around.depth == 1)
            std::ranges::copy(written.branches.back()->settings, std::back_inserter(whole.settings));
        return std::make_shared<const Select>(std::move(whole));
    }

    void link_source(TableSource& source, const OuterScope& around) {
        if (source.function && source.name == "view" && source.function->arguments.size() == 1 &&
            source.function->arguments[0]->query)
            source = {.alias = source.alias, .query = source.function->arguments[0]->query};
        if (source.query) {
            source.query = link(*source.query, around);
        } else if (const TableSource* named =
                       source.database.empty() && !source.function ? around.find(source.name) : nullptr) {
            link_named_query(source, *named);
        } else if (!source.name.empty()) {
            link_table(source, around);
        }
    }

    void link_named_query(TableSource& source, const TableSource& named) {
        source.query = named.query;
        source.column_names = named.column_names;
        if (named.query)
            return;
        source.function = make_function(source.name, {});
        result_.inexact.push_back("the WITH query " + source.name + " is recursive");
    }

    void link_table(TableSource& source, const OuterScope& around) {
        const TableName name{source.database.empty() ? around.database : source.database, source.name};
        const NamedSource found = catalog_.resolve(name.database, name.name);
        if (!found.view.empty()) {
            const QueryParameters values =
                source.function ? view_arguments(*source.function, context_) : QueryParameters{};
            result_.functions.insert("VIEW");
            source.function = nullptr;
            source.query =
                link(parse_select(with_parameters(found.view, values)),
                     {.database = found.database, .in_expression = around.in_expression, .depth = around.depth});
        } else if (!source.function) {
            source.database = name.database;
            (around.in_expression ? result_.inner_tables : result_.tables).push_back(name);
        }
    }

    void link_expressions(Select& select, const OuterScope& around) {
        const auto link_in_place = [&](AstPtr& node) { node = node ? link_expression(node, around) : node; };
        for (AstList* clause : {&select.columns, &select.group_by, &select.limit_by, &select.array_join})
            std::ranges::for_each(*clause, link_in_place);
        for (AstPtr* clause : {&select.prewhere, &select.where, &select.having, &select.qualify})
            link_in_place(*clause);
        std::ranges::for_each(select.order_by, link_in_place, &OrderItem::expression);
        for (Join& join : select.joins) {
            link_in_place(join.on);
            std::ranges::for_each(join.using_columns, link_in_place);
        }
    }

    AstPtr link_expression(const AstPtr& node, const OuterScope& around) {
        if (node->kind == AstKind::identifier)
            result_.identifiers.insert(node->text);
        if (node->kind == AstKind::function)
            result_.functions.insert(node->text);
        if (node->query) {
            Ast subquery = *node;
            subquery.query = link(*node->query, around);
            return std::make_shared<const Ast>(std::move(subquery));
        }
        AstList arguments;
        for (const AstPtr& argument : node->arguments)
            arguments.push_back(link_expression(argument, around));
        if (is_membership(*node) && arguments[1]->kind == AstKind::identifier)
            if (const TableSource* named = around.find(arguments[1]->text); named != nullptr && named->query)
                arguments[1] = std::make_shared<const Ast>(
                    Ast{.kind = AstKind::subquery, .text = named->name, .query = named->query});
        return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
    }

    QueryCatalog& catalog_;
    const ExprContext& context_;
    LinkedQuery& result_;
    size_t linked_ = 0;
};

} // namespace

Select select_all_from(TableSource source) {
    return {.columns = {std::make_shared<const Ast>(Ast{.kind = AstKind::asterisk, .text = "*"})},
            .from = std::move(source)};
}

LinkedQuery link_query(const Select& select, const std::string& database, QueryCatalog& catalog,
                       const ExprContext& context) {
    LinkedQuery result;
    result.select = QueryLinker(catalog, context, result).link(select, {.database = database});
    return result;
}

} // namespace parts
