#include "lib/schema/binding.h"

#include <charconv>
#include <fmt/core.h>
#include <unordered_set>

namespace parts {
namespace {

constexpr uint64_t max_term_filter_bytes = uint64_t{1} << 30;
constexpr uint64_t max_term_hash_functions = 1024;

Error wrong_index_arguments(const IndexClause& clause) {
    return Error::usage(fmt::format("index {} has the wrong arguments for type {}", clause.name, clause.type));
}

template <class Number>
Number index_argument(const IndexClause& clause, size_t position) {
    if (position >= clause.arguments.size())
        throw wrong_index_arguments(clause);
    const std::string& text = clause.arguments[position]->text;
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size())
        throw wrong_index_arguments(clause);
    return number;
}

void read_term_filter_arguments(const IndexClause& clause, size_t first, SkipIndexDefinition& index) {
    index.filter_bytes = index_argument<uint64_t>(clause, first);
    index.hash_functions = index_argument<uint64_t>(clause, first + 1);
    index.seed = index_argument<uint64_t>(clause, first + 2);
    if (index.filter_bytes == 0 || index.hash_functions == 0)
        throw wrong_index_arguments(clause);
    if (index.filter_bytes > max_term_filter_bytes || index.hash_functions > max_term_hash_functions)
        index.kind = SkipIndexKind::other;
}

void read_index_type(const IndexClause& clause, SkipIndexDefinition& index) {
    if (clause.type == "minmax") {
        index.kind = SkipIndexKind::minmax;
    } else if (clause.type == "set") {
        index.kind = SkipIndexKind::set;
        index.max_rows = index_argument<uint64_t>(clause, 0);
    } else if (clause.type == "bloom_filter") {
        index.kind = SkipIndexKind::bloom_filter;
        if (!clause.arguments.empty())
            index.false_positives = index_argument<double>(clause, 0);
    } else if (clause.type == "tokenbf_v1") {
        index.kind = SkipIndexKind::token_bloom;
        read_term_filter_arguments(clause, 0, index);
    } else if (clause.type == "ngrambf_v1") {
        index.kind = SkipIndexKind::ngram_bloom;
        index.ngram_length = index_argument<uint64_t>(clause, 0);
        if (index.ngram_length == 0)
            throw wrong_index_arguments(clause);
        read_term_filter_arguments(clause, 1, index);
    }
}

SkipIndexDefinition bind_skip_index(const IndexClause& clause, const TableDefinition& table, const AliasMap& aliases) {
    SkipIndexDefinition index{.name = clause.name, .type = clause.type, .granularity = clause.granularity.value_or(1)};
    if (index.granularity == 0)
        throw Error::usage(fmt::format("index {} has a granularity of 0", clause.name));
    read_index_type(clause, index);
    AstList syntax;
    std::vector<ExprPtr> expressions;
    for (const AstPtr& expression : clause.expressions) {
        syntax.push_back(expand_aliases(expression, aliases));
        expressions.push_back(bind_leniently(*syntax.back(), table.scope()));
    }
    index.key = make_key(std::move(syntax), std::move(expressions));
    return index;
}

bool gets_implicit_minmax(const Type& type, const TableSettings& settings) {
    if (type.is_number())
        return settings.add_minmax_index_for_numeric_columns;
    if (type.id == TypeId::String)
        return settings.add_minmax_index_for_string_columns;
    return type.id >= TypeId::Date && type.id <= TypeId::Time64 && settings.add_minmax_index_for_temporal_columns;
}

/// The stored columns, and the ALIAS columns that are more than another name, in the order declared.
std::vector<NameAndType> implicit_minmax_candidates(const TableDefinition& table) {
    std::vector<NameAndType> candidates;
    for (const ColumnClause& clause : table.syntax.columns) {
        if (const ColumnDefinition* column = table.find_column(clause.name))
            candidates.push_back({column->name, column->type});
        else if (clause.default_kind == DefaultKind::alias && clause.default_expression->kind != AstKind::identifier)
            candidates.push_back({clause.name, table.aliases.at(clause.name)->type});
    }
    if (table.syntax.columns.empty()) {
        for (const ColumnDefinition& column : table.columns)
            candidates.push_back({column.name, column.type});
    }
    return candidates;
}

} // namespace

void bind_skip_indexes(TableDefinition& table) {
    const AliasMap aliases = alias_columns(table.syntax);
    std::unordered_set<std::string> names, with_minmax;
    for (const IndexClause& clause : table.syntax.indexes) {
        if (!names.insert(clause.name).second)
            throw Error::usage(fmt::format("index {} is declared twice", clause.name));
        table.indexes.push_back(bind_skip_index(clause, table, aliases));
        if (clause.type == "minmax" && !clause.expressions.empty())
            with_minmax.insert(canonical_text(*clause.expressions.front()));
    }
    for (const auto& [name, type] : implicit_minmax_candidates(table)) {
        const IndexClause clause{"auto_minmax_index_" + name, {make_identifier(name)}, "minmax"};
        if (!type || !gets_implicit_minmax(*type, table.settings) || with_minmax.contains(name) ||
            names.contains(clause.name))
            continue;
        table.indexes.push_back(bind_skip_index(clause, table, aliases));
        table.indexes.back().implicit = true;
    }
}

} // namespace parts
