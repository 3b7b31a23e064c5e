#include "lib/plan/exactness.h"

#include "lib/expr/function.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/kinds/text/text_search.h"
#include "lib/index/part_keys.h"
#include "lib/index/statistics/stored_statistics.h"
#include "lib/plan/pruning/top_k.h"
#include "lib/query/setting_classes.h"
#include "lib/schema/setting_classes.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {
namespace {

// clang-format off
/// What indexes make of these is modelled, be it nothing. So is any conversion, and any function with a rule of
/// monotonicity.
constexpr std::string_view modelled_functions[] = {
    "and", "or", "not", "xor", "equals", "notEquals", "less", "lessOrEquals", "greater", "greaterOrEquals", "in", "notIn",
    "isNull", "isNotNull", "isNotDistinctFrom", "isDistinctFrom", "ifNull", "coalesce", "assumeNotNull", "nullIf", "if",
    "multiIf", "caseWithExpression", "transform", "tuple", "tupleElement", "getSubcolumn", "indexHint", "ignore", "identity",
    "like", "notLike", "ilike", "notILike", "match", "startsWith", "endsWith", "empty", "notEmpty", "hasToken", "hasAllTokens",
    "hasAnyTokens", "hasTokenOrNull", "hasTokenCaseInsensitive", "multiSearchAny", "has", "hasAny", "hasAll", "indexOf",
    "arrayElement", "arrayExists", "arrayAll", "arrayMap", "arrayFilter", "arrayCount", "arraySum", "array", "mapKeys",
    "mapValues", "mapContains", "mapContainsKey", "mapContainsValue", "mapContainsKeyLike", "mapContainsValueLike",
    "plus", "minus", "multiply", "divide", "intDiv", "modulo", "moduloLegacy", "positiveModulo", "pow", "sqrt", "exp", "log",
    "sin", "cos", "least", "greatest", "isNaN", "isFinite", "isInfinite", "length", "lengthUTF8", "lower", "upper", "lowerUTF8",
    "upperUTF8", "substring", "left", "right", "concat", "reverse", "trimBoth", "trimLeft", "trimRight", "extract", "hex",
    "unhex", "domain", "domainWithoutWWW", "path", "protocol", "cutQueryString", "extractURLParameter", "formatDateTime",
    "cityHash64", "sipHash64", "sipHash128", "intHash32", "intHash64", "xxHash32", "xxHash64", "xxh3", "halfMD5", "MD5", "CRC32",
    "farmFingerprint64", "CAST", "toString", "toFixedString", "toUUID", "toIPv4", "toIPv6", "toTypeName",
    "toWeek", "toUnixTimestamp", "monthName", "dateDiff", "roundDown", "intDivOrZero", "multiMatchAny", "toLowCardinality",
};
constexpr std::string_view modelled_families[] = {
    "JSON", "simpleJSON", "bit", "position", "replace", "splitBy", "murmurHash", "add", "subtract", "toDecimal",
};
// clang-format on

bool is_modelled(const Expr& call) {
    return std::ranges::count(modelled_functions, call.function) != 0 ||
           std::ranges::any_of(modelled_families,
                               [&](std::string_view family) { return call.function.starts_with(family); }) ||
           has_monotonicity(call) || call.bound->converts;
}

bool holds_inner_null(const Type& type) {
    return !is_nullable(type) && contains_type(type, TypeId::Nullable);
}

using ColumnNames = std::set<std::string>;

ColumnNames columns_read_by(const std::vector<ExprPtr>& expressions) {
    ColumnNames names;
    for (const NameAndType& column : required_columns(expressions))
        names.insert(column.name);
    return names;
}

bool reads_any_of(const ExprPtr& expr, const ColumnNames& names) {
    return std::ranges::any_of(required_columns(*expr), [&](const NameAndType& c) { return names.contains(c.name); });
}

bool varies(const ExprPtr& expr) {
    return expr->kind != ExprKind::lambda && !required_columns(*expr).empty();
}

class InexactCauseFinder {
public:
    InexactCauseFinder(const TableIndexes& table, const Query& query, const PlanSettings& settings)
        : table_(table), definition_(*table.definition), query_(query), settings_(settings),
          keys_(query.part_constants) {
        const auto add = [&](const std::vector<ExprPtr>& key) { keys_.insert(keys_.end(), key.begin(), key.end()); };
        add(definition_.primary_key.expressions);
        add(definition_.partition_key.expressions);
        for (const SkipIndexDefinition& index : definition_.indexes)
            add(index.key.expressions);
        for (const auto& projection : table.projections)
            add(projection_key(projection->definition));
        if (settings.use_statistics_for_part_pruning && std::ranges::any_of(table.parts, has_statistics))
            add(as_expressions(columns_with_bounds(definition_)));
        keys_.push_back(column_expr(std::string(part_offset_column), simple_type(TypeId::UInt64)));
        indexed_ = columns_read_by(keys_);
    }

    void examine_filter() {
        const Filter filter = query_.filter();
        for (const Filter::Leaf& leaf : filter.leaves()) {
            const ExprPtr& test = leaf.expression;
            if (find_node(test, is_array_join) || is_token_search(*test))
                continue;
            if (test->kind == ExprKind::opaque && (!varies(test) || is_evaluated_whole(test)))
                found.insert(test->obstacle);
            else
                examine_path(test);
        }
    }

    void examine_empty_sets() {
        const auto tests_key = [&](const Expr& node) {
            if (node.function != "in" || !is_constant(node.arguments.back()))
                return false;
            const ExprPtr& subject = node.arguments.front();
            const Column& set = *node.arguments.back()->value;
            return set.type->id == TypeId::Array && set.children.front().size() == 0 && reads_any_of(subject, indexed_);
        };
        for (const ExprPtr& conjunct : query_.conjuncts)
            if (find_node(conjunct, tests_key))
                found.insert("what a key makes of an empty set is not modelled");
    }

    /// Above a view, ClickHouse reads a subcolumn without asking whether an index needs the column. Above a JOIN it
    /// asks the table's indexes, but no projection.
    void examine_tests_from_above(bool is_view) {
        std::vector<ExprPtr> projection_keys;
        for (const auto& projection : table_.projections)
            std::ranges::copy(projection_key(projection->definition), std::back_inserter(projection_keys));
        const ColumnNames affected = is_view ? indexed_ : columns_read_by(projection_keys);
        const auto reads_subcolumn = [&](const Expr& node) {
            constexpr std::string_view functions[] = {"isNull", "isNotNull", "empty", "notEmpty", "length"};
            return std::ranges::count(functions, node.function) != 0 &&
                   node.arguments.front()->kind == ExprKind::column && affected.contains(node.arguments.front()->name);
        };
        for (const ExprPtr& conjunct : query_.conjuncts)
            if (settings_.optimize_functions_to_subcolumns && find_node(conjunct, reads_subcolumn))
                found.insert(
                    "whether a test above a view or a JOIN reads a subcolumn, which no index matches, is not modelled");
    }

    /// Only a projection can serve a sort, and a vector index or a set index can prune by one.
    void examine_sort() {
        if (query_.sort.empty() || find_node(query_.sort.front(), is_array_join))
            return;
        if (std::ranges::any_of(table_.projections, [](const auto& one) { return !one->definition.is_aggregate; }))
            examine_path(query_.sort.front());
        const bool filters_while_reading = has_top_k_filter(query_, settings_) && settings_.use_skip_indexes &&
                                           settings_.use_skip_indexes_on_data_read;
        for (const SkipIndexDefinition& index : definition_.indexes) {
            if (!reads_any_of(query_.sort.front(), columns_read_by(index.key.expressions)))
                continue;
            if (index.type == "vector_similarity" && query_.limit)
                found.insert("the vector_similarity index " + index.name + " is not evaluated");
            if (index.type == "set" && filters_while_reading)
                found.insert("what the index " + index.name + " rules out for a LIMIT depends on the rows read first");
        }
    }

    void examine_parts(const TableRead& read) {
        found.insert(table_.inexact.begin(), table_.inexact.end());
        std::set<std::string_view> partitions;
        for (const PartRead& selected : read.parts) {
            const Part& part = table_.parts[selected.part];
            partitions.insert(part.name.partition);
            if (part.pending && part.pending->obstacle)
                found.insert(part.pending->obstacle->cause);
            else if (part.pending && !part.pending->mutations.empty() &&
                     !(definition_.indexes.empty() && table_.projections.empty()))
                found.insert("which indexes and projections serve a part with a pending ALTER is not modelled");
        }
        for (const auto& [name, limit, used] :
             {std::tuple("max_rows_to_read", settings_.max_rows_to_read, count_rows(read.parts)),
              std::tuple("max_partitions_to_read", settings_.max_partitions_to_read, partitions.size())})
            if (limit != 0 && used > limit)
                found.insert(std::string("the table's own read is over ") + name +
                             ", which can fail the query or change its plan");
    }

    void examine_settings(std::set<std::string> features) {
        const auto is_time = [](const Expr& node) {
            return node.type &&
                   (bare_type(node.type)->id == TypeId::DateTime || bare_type(node.type)->id == TypeId::DateTime64);
        };
        const auto filters = [&](const auto& test) { return std::ranges::any_of(query_.conjuncts, test); };
        const bool uses_index =
            filters([&](const ExprPtr& one) { return !varies(one) || reads_any_of(one, indexed_); });
        // A function's settings show only in what an index or a projection matches.
        if (!uses_index && table_.projections.empty())
            std::erase_if(features, [](const std::string& feature) {
                return feature != "JOIN" && feature != "UNION" && feature != "subquery";
            });
        const std::pair<const char*, bool> own[] = {
            {"indexed", uses_index},
            {"time",
             uses_index && filters([&](const ExprPtr& one) { return !varies(one) || find_node(one, is_time); })},
            {"aggregation", query_.groups},
            {"projection", !table_.projections.empty()},
            {"FINAL", query_.final},
            {"mutation", table_.snapshot && !table_.snapshot->mutations.empty() &&
                             (uses_index || query_.groups || !table_.projections.empty())},
            {"deleted", table_.has_deleted_rows && query_.groups},
        };
        for (const auto& [feature, present] : own)
            if (present)
                features.insert(feature);
        for (const SkipIndexDefinition& index : definition_.indexes)
            features.insert(index.type);
        for (const Setting& setting : settings_.unmodelled) {
            const bool is_servers_zone =
                setting.name == "session_timezone" && setting.value == definition_.context.timezone;
            const bool is_tables =
                !is_query_setting(setting.name) && class_of_table_setting(setting.name) != TableSettingClass::unknown;
            if (!is_servers_zone && !is_tables && may_change_plan(setting, features))
                found.insert("the setting " + setting.name + " is not modelled");
        }
    }

    std::set<std::string> found;

private:
    /// A text index judges these by their arguments, though they cannot be computed here.
    [[nodiscard]] bool is_token_search(const Expr& test) const {
        const auto searches = [&](const SkipIndexDefinition& index) {
            return index.type == "text" && position_in(index.key.expressions, *test.arguments[0]);
        };
        return is_text_search(test) && std::ranges::any_of(definition_.indexes, searches);
    }

    static bool is_array_join(const Expr& node) { return node.function.starts_with("arrayJoin"); }

    /// Whether it reads only what a set index or a part's metadata holds, on which any function is computed.
    [[nodiscard]] bool is_evaluated_whole(const ExprPtr& test) const {
        std::vector<ExprPtr> of_part = query_.part_constants;
        of_part.insert(of_part.end(), definition_.partition_key.expressions.begin(),
                       definition_.partition_key.expressions.end());
        return over_inputs(test, of_part) ||
               std::ranges::any_of(definition_.indexes, [&](const SkipIndexDefinition& index) {
                   return index.type == "set" && over_inputs(test, index.key.expressions);
               });
    }

    /// Goes down as an index would: through the one argument that varies, or through each element of a tuple.
    /// Returns whether that leads to something indexed.
    bool examine_path(const ExprPtr& expr) {
        if (!reads_any_of(expr, indexed_))
            return false;
        if (expr->kind == ExprKind::column || position_in(keys_, *expr))
            return true;
        const bool spreads = expr->function == "tuple" || expr->function == "and" || expr->function == "or" ||
                             expr->function == "ifNull" || expr->function == "coalesce" || expr->function.empty();
        if (!spreads && std::ranges::count_if(expr->arguments, varies) > 1)
            return false;
        bool leads = false;
        for (const ExprPtr& argument : expr->arguments)
            leads |= examine_path(argument);
        if (leads && expr->kind == ExprKind::opaque)
            found.insert(expr->obstacle);
        else if (leads && expr->kind == ExprKind::call && !is_modelled(*expr))
            found.insert("what indexes make of the function " + expr->function + " is not modelled");
        else if (leads && as_comparison(*expr) && holds_inner_null(*as_comparison(*expr)->constant->type))
            found.insert("how indexes compare values with a NULL inside is not modelled");
        return leads;
    }

    const TableIndexes& table_;
    const TableDefinition& definition_;
    const Query& query_;
    const PlanSettings& settings_;
    ColumnNames indexed_;
    std::vector<ExprPtr> keys_; ///< The expressions on which some index of the table or of a projection is built.
};

} // namespace

std::set<std::string> inexact_causes_of(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                                        const TableRead& read, std::set<std::string> features) {
    InexactCauseFinder finder(table, query, settings);
    finder.examine_filter();
    // Whether a key or a skip index leaves nothing decides whether the projections are tried.
    if (count_marks(read.parts) != 0 || (!table.projections.empty() && !read.uses.skip_indexes.empty()))
        finder.examine_empty_sets();
    if (features.contains("VIEW") || features.contains("JOIN"))
        finder.examine_tests_from_above(features.contains("VIEW"));
    finder.examine_sort();
    finder.examine_parts(read);
    finder.examine_settings(std::move(features));
    finder.found.insert(query.inexact->causes().begin(), query.inexact->causes().end());
    return std::move(finder.found);
}

} // namespace parts
