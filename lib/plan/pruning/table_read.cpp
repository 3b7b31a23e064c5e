#include "lib/plan/pruning/table_read.h"

#include "formats/base/workers.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/part_keys.h"
#include "lib/index/skip_condition.h"
#include "lib/plan/pruning/final_overlap.h"
#include "lib/plan/pruning/top_k.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>
#include <cmath>

// Agrees with ReadFromMergeTree::selectRangesToRead and MergeTreeDataSelectExecutor.

namespace parts {
namespace {

/// A row for each part, and a column for each of `query.part_constants`.
std::vector<Column> part_constant_values(const TableIndexes& table, const Query& query) {
    std::vector<Column> columns;
    columns.reserve(query.part_constants.size());
    for (const ExprPtr& constant : query.part_constants)
        columns.emplace_back(constant->type);
    for (const Part& part : table.parts) {
        columns[0].push_bytes(part.name.to_string());
        columns[1].push_bytes(part.name.partition);
        if (columns.size() == 2)
            continue;
        const std::vector<Column> value = part.read_partition(columns[2].type->children);
        for (size_t i = 0; i < value.size(); ++i)
            columns[2].children[i].append(value[i]);
    }
    return columns;
}

/// For each part, whether it passes those of the conjuncts that can be computed from `inputs`.
std::vector<bool> parts_passing(const Query& query, const std::vector<ExprPtr>& inputs, size_t parts,
                                const std::function<std::vector<Column>()>& values) {
    std::vector<bool> passing(parts, true);
    std::optional<Block> block;
    for (const ExprPtr& conjunct : query.conjuncts) {
        const ExprPtr test = over_inputs(conjunct, inputs);
        if (!test || test->kind != ExprKind::call || test->function == "indexHint" || required_columns(*test).empty())
            continue;
        if (!block)
            block = block_of_inputs(inputs, values());
        const auto truths =
            query.inexact->attempt(Buffer<uint8_t>(), [&] { return true_rows(*evaluate(*test, *block)); });
        for (size_t part = 0; part < truths.size(); ++part)
            passing[part] = passing[part] && truths[part] != 0;
    }
    return passing;
}

/// The query's conjuncts, and the bounds of a sample on the sampling key.
std::vector<ExprPtr> with_sample_bounds(const Query& query, const TableDefinition& table, long double size,
                                        long double offset) {
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    const auto bits = static_cast<int>(8 * type_of(*table.sampling_key)->width);
    for (const auto& [function, share] : {std::pair("greaterOrEquals", offset), std::pair("less", offset + size)}) {
        if (share <= 0 || share >= 1)
            continue;
        Column bound(simple_type(TypeId::UInt64));
        bound.extend<uint64_t>(1)[0] = static_cast<uint64_t>(std::ldexp(share, std::min(bits, 64)));
        conjuncts.push_back(call_expr(function, {table.sampling_key, constant_expr(std::move(bound))}, query.scope));
    }
    return conjuncts;
}

size_t seek_gap(const TableDefinition& table, const PlanSettings& settings) {
    const uint64_t granule = table.settings.index_granularity;
    const uint64_t rows = settings.merge_tree_min_rows_for_seek;
    return rows / granule + (rows % granule != 0 ? 1 : 0);
}

class TablePruner {
public:
    TablePruner(const TableIndexes& table, const Query& query, const PlanSettings& settings)
        : table_(table), definition_(*table.definition), query_(query), settings_(settings), filter_(query.filter()) {}

    TableRead run() {
        for (size_t part = 0; part < table_.parts.size(); ++part)
            read_.parts.push_back({part, {{0, table_.granule_starts(part).size() - 1}}});
        record("active parts");
        if (filter_.is_false())
            keep_parts("a filter that is never true", [](size_t) { return false; });
        by_part_names();
        consults_indexes_ = table_.has_data ? !read_.parts.empty() : !filter_.is_false();
        by_partition();
        by_statistics();
        by_primary_key("primary key", filter_);
        if (query_.sample)
            by_sample(*query_.sample);
        by_top_k();
        count_part_rows();
        read_.costed = read_.parts;
        by_skip_indexes();
        count_part_rows();
        if (!settings_.use_skip_indexes_on_data_read || query_.final)
            read_.costed = read_.parts;
        return std::move(read_);
    }

private:
    void record(std::string name) {
        std::erase_if(read_.parts, [](const PartRead& part) { return part.ranges.empty(); });
        read_.steps.push_back({std::move(name), read_.parts.size(), count_marks(read_.parts)});
    }

    void fail(std::string cause) {
        if (consults_indexes_ && !read_.failure)
            read_.failure = {"INDEX_NOT_USED", std::move(cause)};
    }

    void keep_parts(std::string name, const std::function<bool(size_t)>& keeps) {
        parallel_for(read_.parts.size(), [&](size_t i) {
            if (!keeps(read_.parts[i].part))
                read_.parts[i].ranges.clear();
        });
        record(std::move(name));
    }

    void by_part_names() {
        const std::vector<bool> passing = parts_passing(query_, query_.part_constants, table_.parts.size(),
                                                        [&] { return part_constant_values(table_, query_); });
        if (std::ranges::count(passing, false) != 0)
            keep_parts("_part and _partition_id", [&](size_t part) { return passing[part]; });
    }

    /// Whether rows with one sorting key can lie in several partitions, all of which FINAL must then read.
    [[nodiscard]] bool final_merges_partitions() const {
        const auto follows_key = [&](const ExprPtr& element) {
            return over_inputs(element, definition_.sorting_key.expressions) != nullptr;
        };
        return query_.final && settings_.defer_partition_pruning_after_final &&
               !settings_.do_not_merge_across_partitions_select_final &&
               !std::ranges::all_of(definition_.partition_key.expressions, follows_key);
    }

    void by_partition() {
        const KeyDefinition& key = definition_.partition_key;
        if (key.empty())
            return;
        const KeyCondition min_max(filter_, as_expressions(key.columns), KeyUse::min_max);
        const KeyCondition partition(filter_, key.expressions, KeyUse::points);
        if (settings_.force_index_by_date && min_max.is_useless() && partition.is_useless())
            fail("force_index_by_date is set, but the filter uses neither the partition key nor its columns");
        if (!settings_.use_partition_pruning || final_merges_partitions())
            return;
        for (const ExprPtr& element : key.expressions)
            if ((!min_max.is_useless() || !partition.is_useless()) && filter_.reads_column_of(*element))
                read_.uses.partition_key.push_back(readable_text(*element));
        if (settings_.use_skip_indexes && filter_.can_exclude([&](size_t leaf) { return min_max.knows_leaf(leaf); }))
            keep_parts("part min-max", [&](size_t part) { return min_max.judge(table_.min_max[part]).can_be_true; });
        if (!partition.is_useless() && !definition_.old_syntax)
            keep_parts("partition key",
                       [&](size_t part) { return partition.judge(table_.partition[part]).can_be_true; });
    }

    /// Statistics describe the stored values, which FINAL, a patch or a mutation may replace.
    void by_statistics() {
        if (!settings_.use_statistics_for_part_pruning || query_.final || read_.parts.empty() ||
            (table_.has_patch_parts && settings_.apply_patch_parts))
            return;
        const StatisticsCondition condition(filter_, definition_);
        if (condition.is_useless())
            return;
        const size_t before = read_.parts.size();
        keep_parts("statistics", [&](size_t part) {
            const bool matches =
                query_.inexact->attempt(true, [&] { return condition.may_match(table_.statistics[part]); });
            if (!matches && table_.parts[part].pending)
                query_.inexact->add("whether statistics rule out a part with a pending ALTER is not modelled");
            return matches;
        });
        if (read_.parts.size() == before)
            read_.steps.pop_back();
    }

    void by_top_k() {
        const SkipIndexDefinition* index = top_k_index(definition_, query_, settings_);
        if (index == nullptr || table_.is_reordered)
            return;
        read_.uses.skip_indexes.push_back(index->name);
        if (table_.unbuilt_indexes.contains(index->name))
            return;
        keep_top_k_granules(table_, *index, query_, read_.parts);
        record("index " + index->name + ", for the first rows");
    }

    /// A key column that the partition key reads stays within the part's min-max.
    [[nodiscard]] std::vector<std::optional<KeyRange>> key_bounds(size_t part) const {
        const std::vector<ExprPtr> bounded = as_expressions(definition_.partition_key.columns);
        std::vector<std::optional<KeyRange>> bounds;
        if (settings_.use_partition_minmax_for_primary_key_pruning)
            for (const ExprPtr& column : definition_.primary_key.expressions) {
                const auto position = position_in(bounded, *column);
                bounds.push_back(position ? std::optional(table_.min_max[part][*position]) : std::nullopt);
            }
        return bounds;
    }

    /// A sample of a number of rows is that share of the rows that the primary key has left.
    void by_sample(const SampleClause& sample) {
        count_part_rows();
        const long double size =
            sample.size > 1 ? sample.size / static_cast<long double>(count_rows(read_.parts) + 1) : sample.size;
        if (size > 0 && size < 1)
            by_primary_key("sample", Filter(with_sample_bounds(query_, definition_, size, sample.offset), query_.scope,
                                            query_.inexact));
    }

    void count_part_rows() {
        for (PartRead& part : read_.parts)
            part.rows = part_read(part.part, part.ranges, table_.granule_starts(part.part)).rows;
    }

    void by_primary_key(std::string step, const Filter& filter) {
        const KeyCondition key(filter, definition_.primary_key.expressions);
        const KeyCondition rows(filter_, {column_expr(std::string(part_offset_column), simple_type(TypeId::UInt64))});
        if (settings_.force_primary_key && KeyCondition(filter_, key.key()).is_useless())
            fail("force_primary_key is set, but the filter does not use the table's primary key");
        if (!settings_.use_primary_key || (key.is_useless() && rows.is_useless()))
            return;
        read_.uses.key_columns.clear();
        for (const ExprPtr& column : std::span(key.key()).first(count_leading_columns(filter, key.key())))
            read_.uses.key_columns.push_back(readable_text(*column));
        parallel_for(read_.parts.size(), [&](size_t i) {
            PartRead& part = read_.parts[i];
            MarkSearch search = mark_search_for(key, definition_, settings_);
            search.row_numbers = rows.is_useless() ? nullptr : &rows;
            search.bounds = key_bounds(part.part);
            FoundMarks found = search_marks(table_.primary[part.part], search);
            part.ranges = std::move(found.selected);
            part.exact = std::move(found.exact);
        });
        record(std::move(step));
    }

    std::vector<std::unique_ptr<SkipCondition>> skip_conditions() {
        std::vector<std::unique_ptr<SkipCondition>> conditions;
        if (!settings_.use_skip_indexes || (query_.final && !settings_.use_skip_indexes_if_final))
            return conditions;
        for (const SkipIndexDefinition& index : definition_.indexes)
            if (std::ranges::count(settings_.ignore_data_skipping_indices, index.name) == 0)
                if (auto condition = query_.inexact->attempt(std::unique_ptr<SkipCondition>(),
                                                             [&] { return SkipCondition::create(filter_, index); }))
                    conditions.push_back(std::move(condition));
        for (const std::string& name : settings_.force_data_skipping_indices)
            if (std::ranges::none_of(conditions,
                                     [&](const auto& condition) { return condition->index().name == name; }))
                fail("force_data_skipping_indices names " + name + ", which the filter does not use");
        std::ranges::stable_sort(conditions, {},
                                 [](const auto& condition) { return skip_index_rank(condition->index()); });
        return conditions;
    }

    /// A stored index is not used in a part where a column that it reads has a change pending.
    MarkRanges apply_index(SkipIndexPass& pass, const SkipCondition& condition, const PartRead& part) const {
        const SkipIndexDefinition& index = condition.index();
        if (const auto hypothetical = table_.hypothetical_indexes.find(index.name);
            hypothetical != table_.hypothetical_indexes.end())
            return pass.apply(condition, part.ranges, &hypothetical->second[part.part]);
        if (table_.unbuilt_indexes.contains(index.name))
            return part.ranges;
        const auto is_stale = [&](const NameAndType& column) {
            return is_changed(table_.parts[part.part], column.name);
        };
        return std::ranges::any_of(index.key.columns, is_stale) ? part.ranges : pass.apply(condition, part.ranges);
    }

    /// An index is used if it can rule granules out alone, or together with the others that cannot.
    void note_used_indexes(const std::vector<std::unique_ptr<SkipCondition>>& conditions, bool combines) {
        std::vector<const SkipCondition*> alternatives;
        for (const auto& condition : conditions) {
            const std::string& name = condition->index().name;
            if (filter_.can_exclude([&](size_t leaf) { return condition->knows_leaf(leaf); }))
                read_.uses.skip_indexes.push_back(name);
            else if (combines)
                alternatives.push_back(condition.get());
            const auto has_index = [&](const PartRead& read) {
                return table_.parts[read.part].find_skip_index(name).has_value();
            };
            if (condition->is_read_directly() && settings_.query_plan_direct_read_from_text_index &&
                (!table_.has_data || std::ranges::any_of(read_.parts, has_index)))
                read_.direct_read_index = name;
            if (table_.is_reordered)
                query_.inexact->add("what the index " + name + " would prune under another sorting key is not known");
            else if (std::string cause = condition->inexact_beside(definition_.indexes);
                     table_.has_data && filter_.has_disjunction() && !cause.empty())
                query_.inexact->add(std::move(cause));
        }
        const auto is_known = [&](size_t leaf) {
            return std::ranges::any_of(alternatives, [&](const SkipCondition* one) { return one->knows_leaf(leaf); });
        };
        if (filter_.can_exclude(is_known))
            for (const SkipCondition* condition : alternatives)
                read_.uses.skip_indexes.push_back(condition->index().name);
    }

    void by_skip_indexes() {
        constexpr size_t most_combined_leaves = 16;
        const auto conditions = skip_conditions();
        const bool combines = settings_.use_skip_indexes_for_disjunctions && conditions.size() > 1 &&
                              filter_.has_disjunction() && filter_.leaves().size() <= most_combined_leaves;
        note_used_indexes(conditions, combines);
        if (conditions.empty() || table_.is_reordered)
            return;
        const size_t gap = seek_gap(definition_, settings_);
        std::vector<std::optional<SkipIndexPass>> passes(table_.parts.size());
        const auto narrow = [&](std::string name,
                                const std::function<MarkRanges(SkipIndexPass&, const PartRead&)>& step) {
            parallel_for(read_.parts.size(), [&](size_t i) {
                PartRead& part = read_.parts[i];
                std::optional<SkipIndexPass>& pass = passes[part.part];
                if (!pass)
                    pass.emplace(table_.parts[part.part], filter_, combines, gap);
                part.ranges = query_.inexact->attempt(part.ranges, [&] { return step(*pass, part); });
            });
            record(std::move(name));
        };
        const PartReads before = read_.parts;
        for (const auto& condition : conditions)
            narrow("index " + condition->index().name,
                   [&](SkipIndexPass& pass, const PartRead& part) { return apply_index(pass, *condition, part); });
        if (combines)
            narrow("OR across indexes",
                   [](SkipIndexPass& pass, const PartRead& part) { return pass.apply_combined(part.ranges); });
        const auto leaves_key = [&](const auto& condition) {
            return std::ranges::any_of(condition->index().key.columns, [&](const NameAndType& column) {
                return std::ranges::count(definition_.primary_key.columns, column.name, &NameAndType::name) == 0;
            });
        };
        if (query_.final && settings_.use_skip_indexes_if_final_exact_mode &&
            std::ranges::any_of(conditions, leaves_key)) {
            read_.parts = with_overlapping_granules(table_, read_.parts, before);
            record("overlapping keys, for FINAL");
        }
    }

    const TableIndexes& table_;
    const TableDefinition& definition_;
    const Query& query_;
    const PlanSettings& settings_;
    Filter filter_;
    TableRead read_;
    bool consults_indexes_ = true; ///< With no part left, no force_* setting fails.
};

} // namespace

uint64_t count_marks(const PartReads& reads) {
    uint64_t marks = 0;
    for (const PartRead& read : reads)
        marks += count_marks(read.ranges);
    return marks;
}

uint64_t count_rows(const PartReads& reads) {
    uint64_t rows = 0;
    for (const PartRead& read : reads)
        rows += read.rows;
    return rows;
}

PartRead part_read(size_t part, MarkRanges ranges, const std::vector<uint64_t>& granule_starts) {
    PartRead read{part, std::move(ranges)};
    for (const MarkRange& range : read.ranges)
        read.rows += granule_starts[range.end] - granule_starts[range.begin];
    return read;
}

MarkSearch mark_search_for(const KeyCondition& condition, const TableDefinition& table, const PlanSettings& settings) {
    return {.key = &condition,
            .descending = table.primary_key.descending,
            .split = settings.merge_tree_coarse_index_granularity,
            .seek_gap = seek_gap(table, settings)};
}

TableRead prune_table(const TableIndexes& table, const Query& query, const PlanSettings& settings) {
    return TablePruner(table, query, settings).run();
}

bool any_partition_passes(const TableIndexes& table, const Query& query) {
    const KeyDefinition& key = table.definition->partition_key;
    const bool has_values = query.part_constants.back()->type->id == TypeId::Tuple;
    std::vector<ExprPtr> inputs = query.part_constants;
    if (has_values)
        inputs.insert(inputs.end(), key.expressions.begin(), key.expressions.end());
    const auto values = [&] {
        std::vector<Column> columns = part_constant_values(table, query);
        const std::vector<Column> elements = columns.back().children;
        columns.insert(columns.end(), elements.begin(), elements.end());
        return columns;
    };
    return !query.filter().is_false() &&
           std::ranges::count(parts_passing(query, inputs, table.parts.size(), values), true) != 0;
}

} // namespace parts
