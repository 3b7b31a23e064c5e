#include "lib/scan/pruning.h"

#include "lib/expr/zone_use.h"
#include "lib/index/part_keys.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {
namespace {

/// Whether the values in an index are those that the expression gives here. A zone from the command line may be meant
/// for printing, so only the server's configuration vouches for the one that the index was built in.
bool is_reproducible(const ExprPtr& element, const TableSnapshot& table) {
    return element->kind != ExprKind::opaque &&
           (table.zone_source == ZoneSource::configured || !depends_on_server_zone(*element));
}

std::vector<ExprPtr> reproducible_prefix(const KeyDefinition& key, const TableSnapshot& table) {
    const auto reproducible = [&](const ExprPtr& element) { return is_reproducible(element, table); };
    return {key.expressions.begin(), std::ranges::find_if_not(key.expressions, reproducible)};
}

/// Indexes leave NaN out of their ranges, and a negated comparison holds for it.
bool may_hold_for_nan(const ExprPtr& conjunct) {
    const auto is_float = [](const Expr& node) {
        return node.kind != ExprKind::constant && node.type &&
               (contains_type(*node.type, TypeId::Float32) || contains_type(*node.type, TypeId::Float64) ||
                contains_type(*node.type, TypeId::BFloat16));
    };
    const auto negates = [](const Expr& node) {
        const bool tests_a_test =
            node.is_call("equals") && std::ranges::any_of(node.arguments, [](const ExprPtr& side) {
                return side->kind == ExprKind::call && side->type->id == TypeId::UInt8;
            });
        return node.function.starts_with("not") || tests_a_test;
    };
    return find_node(conjunct, is_float) && find_node(conjunct, negates);
}

std::vector<ExprPtr> prunable_conjuncts(const ExprPtr& condition) {
    std::vector<ExprPtr> conjuncts = operands_of("and", condition);
    std::erase_if(conjuncts, may_hold_for_nan);
    return conjuncts;
}

bool has_known_types(const KeyDefinition& key) {
    return std::ranges::all_of(key.expressions, [](const ExprPtr& element) { return element->type != nullptr; });
}

} // namespace

Pruner::Pruner(const TableSnapshot& table, const ExprPtr& condition, Scope scope, IndexUse use)
    : table_(table), definition_(*table.definition), use_(use),
      filter_(prunable_conjuncts(condition), std::move(scope)),
      min_max_(filter_, as_expressions(definition_.partition_key.columns), KeyUse::min_max),
      partition_(filter_, reproducible_prefix(definition_.partition_key, table), KeyUse::points),
      primary_(filter_, reproducible_prefix(definition_.primary_key, table)),
      row_numbers_(filter_, {column_expr(std::string(part_offset_column), simple_type(TypeId::UInt64))}) {
    for (const SkipIndexDefinition& index : definition_.indexes)
        if (use.use_skip_indexes && reproducible_prefix(index.key, table).size() == index.key.size())
            if (auto skip_condition = SkipCondition::create(filter_, index))
                skip_conditions_.push_back(std::move(skip_condition));
}

bool Pruner::is_in_other_partition(const Part& part) const {
    const KeyDefinition& key = definition_.partition_key;
    if (!use_.use_partition_pruning || key.empty() || !are_stored_as_declared(part, key.columns))
        return false;
    if (!min_max_.is_useless() && !min_max_.judge(load_min_max_box(part, definition_)).can_be_true)
        return true;
    if (partition_.is_useless() || definition_.old_syntax || !has_known_types(key))
        return false;
    KeyBox point = load_partition_point(part, definition_);
    point.resize(partition_.key().size());
    return !partition_.judge(point).can_be_true;
}

MarkRanges Pruner::by_primary_key(const Part& part) const {
    const KeyDefinition& key = definition_.primary_key;
    if (!use_.use_primary_key || (primary_.is_useless() && row_numbers_.is_useless()) || !has_known_types(key) ||
        !are_stored_as_declared(part, key.columns))
        return {{0, part.granule_count()}};
    SparseIndex index = load_sparse_index(part, definition_, 1);
    index.columns.resize(std::min(index.columns.size(), primary_.key().size()));
    std::vector<bool> descending = key.descending;
    descending.resize(primary_.key().size());
    const MarkSearch search{.key = &primary_,
                            .row_numbers = row_numbers_.is_useless() ? nullptr : &row_numbers_,
                            .descending = std::move(descending)};
    return search_marks(index, search).selected;
}

MarkRanges Pruner::granules_to_read(const Part& part) const {
    if (filter_.is_false() || is_in_other_partition(part))
        return {};
    MarkRanges ranges = by_primary_key(part);
    // A mutation that has yet to reach the part may drop an index whose name now means another.
    if (!table_.mutations.empty() && table_.mutations.back().number > part.name.data_version())
        return ranges;
    SkipIndexPass pass(part, filter_, false, 0);
    for (const auto& condition : skip_conditions_)
        if (are_stored_as_declared(part, condition->index().key.columns))
            ranges = pass.apply(*condition, ranges);
    return ranges;
}

} // namespace parts
