#include "lib/schema/column_matchers.h"

#include "lib/schema/expand_aliases.h"

#include <algorithm>

namespace parts {
namespace {

/// `pattern` is a name, or a string that holds a regular expression.
bool name_fits(const std::string& name, const AstPtr& pattern) {
    if (pattern->kind == AstKind::identifier)
        return pattern->text == name;
    const AstPtr test = make_function("match", {make_literal(LiteralKind::string, name), pattern});
    return true_rows(*evaluate(*bind_expression(*test, scope_of({})), Block{.rows = 1}))[0] != 0;
}

std::vector<std::string> selected_names(const Ast& matcher, const std::vector<std::string>& names) {
    if (matcher.text == "*")
        return names;
    std::vector<std::string> selected;
    for (const AstPtr& pattern : matcher.parameters.front()->arguments) {
        if (pattern->kind == AstKind::identifier)
            selected.push_back(pattern->text);
        else
            std::ranges::copy_if(names, std::back_inserter(selected),
                                 [&](const std::string& name) { return name_fits(name, pattern); });
    }
    return selected;
}

} // namespace

std::vector<MatchedColumn> match_columns(const Ast& matcher, const std::vector<std::string>& names) {
    std::vector<MatchedColumn> matched;
    for (const std::string& name : selected_names(matcher, names)) {
        if (std::ranges::any_of(matcher.arguments, [&](const AstPtr& pattern) { return name_fits(name, pattern); }))
            continue;
        MatchedColumn& column = matched.emplace_back(MatchedColumn{name, make_identifier(name)});
        for (const AstPtr& step : matcher.parameters) {
            if (step->alias == name) {
                column.expression = with_alias(step, {});
            } else if (step->kind == AstKind::lambda && step->parameters.size() == 1) {
                const AliasMap argument{{step->parameters.front()->text, column.expression}};
                column.expression = expand_aliases(step->arguments.front(), argument);
                column.name = canonical_text(*column.expression);
            }
        }
    }
    return matched;
}

std::vector<MatchedColumn> match_columns(const Ast& matcher, const TableDefinition& table) {
    std::vector<std::string> names;
    for (const ColumnDefinition& column : table.columns)
        if (column.default_kind != DefaultKind::materialized || matcher.text != "*")
            names.push_back(column.name);
    return match_columns(matcher, names);
}

} // namespace parts
