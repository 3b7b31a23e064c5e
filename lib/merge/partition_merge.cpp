#include "lib/merge/partition_merge.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/merge/algorithm/passes.h"
#include "lib/merge/merged_shape.h"
#include "lib/merge/projection_merge.h"
#include "lib/rows/merge/graphite_rollup.h"
#include "lib/rows/merge/merged_rows.h"
#include "lib/rows/old_codecs.h"
#include "lib/rows/part_sizes.h"
#include "lib/rows/row_hashes.h"
#include "lib/rows/source/part_rows.h"
#include "lib/scan/bound_scan.h"

#include <algorithm>
#include <chrono>
#include <set>

namespace parts {
namespace {

/// Only wide sources are copied from.
bool wide_sources_have_codec(const Sources& sources, const CodecChain& codec) {
    return std::ranges::all_of(sources, [&](const Part* source) {
        return source->is_compact() || source->read_default_codec().value_or(codec) == codec;
    });
}

/// --cleanup drops the row that says that a key is deleted, so an older row of that key elsewhere would come back.
void require_whole_partition(const FoundTable& found, const Sources& sources) {
    if (const auto unseen = std::ranges::find(found.unknowns, Fact::all_parts, &Unknown::fact);
        unseen != found.unknowns.end())
        throw Error(unseen->why);
    const PartName merged = merged_name(sources);
    for (const FoundPart& part : found.parts) {
        const PartName& name = part.place.name;
        if (part.state == PartState::active && name.partition == merged.partition && !merged.covers(name))
            throw Error::refused("--cleanup would bring back deleted rows that part " + part.entry +
                                     " may hold, which is outside the merge",
                                 "merge the whole partition at once, or leave out --cleanup");
    }
}

/// A rollup that changes anything makes the rows fewer or their times earlier.
bool is_due_for_rollup(const TableDefinition& table, const Part& part) {
    const std::string& time = graphite_rules(table).time_column;
    const auto times_under = [&](const RowRule& rule) {
        const std::unique_ptr<RowSource> rows = merge_parts(table, rule, {&part}, stored_column_names(table));
        uint64_t sum = 0;
        while (const std::optional<Block> block = rows->next())
            for (const uint64_t hash : hash_values(*block->find(time)))
                sum += hash | 1;
        return sum;
    };
    return times_under({}) != times_under({.engine = Engine::graphite});
}

} // namespace

PartitionMerge::PartitionMerge(const FoundTable& found, const TableDefinition& table, Sources sources,
                               const MergeOptions& options)
    : table_(table), sources_(std::move(sources)), options_(options), name_(merged_name(sources_)),
      ttl_(table, sources_, options.apply_ttl_at), names_(merged_columns(table, sources_)), rule_(choose_rule()),
      has_deleted_rows_(std::ranges::any_of(sources_, [](const Part* source) { return has_row_mask(*source); })),
      reducing_(rule_.engine != Engine::ordinary || has_deleted_rows_ || rule_.expire_at ||
                !rule_.deduplicate_by.empty() || has_pending_changes(sources_)),
      recipe_(plan_result()), strategy_(choose_strategy(row_merge({}), recipe_, options.algorithm)),
      projections_(plan_projections(found, table, sources_, rule_, reducing_)) {
    for (const ProjectionPlan& plan : projections_)
        if (plan.action == ProjectionAction::rebuilt)
            recipe_.projections.push_back(plan.definition);
    if (rule_.cleanup)
        require_whole_partition(found, sources_);
    note_what_is_left_out();
    if (sources_.size() == 1)
        old_codec_columns_ = columns_in_old_codec(*sources_.front(), table, CodecSearch::all);
    for (const std::string& name : old_codec_columns_)
        notices_.push_back("column " + quote_name_if_needed(name) + " is in an old codec, and gets " +
                           table.find_column(name)->codec.to_string());
}

ZoneUses PartitionMerge::zone_uses() const {
    ZoneUses uses;
    uses.add_reading(table_, sources_);
    uses.add_merging(table_);
    uses.add_skip_indexes(table_);
    if (!recipe_.ttl)
        uses.add_ttl(table_);
    for (const ProjectionPlan& plan : projections_)
        if (plan.action != ProjectionAction::dropped)
            uses.add_projection(*plan.definition, plan.action == ProjectionAction::merged);
    return uses;
}

RowRule PartitionMerge::choose_rule() const {
    RowRule rule{.engine = table_.engine.kind, .cleanup = options_.cleanup, .deduplicate_by = options_.deduplicate_by};
    if (const auto& now = options_.apply_ttl_at) {
        if (!table_.is_confirmed && !ttl_.is_complete)
            throw Error::refused("the parts were not written under the definition's TTL, so it may not be the table's",
                                 std::string(compare_schema_remedy))
                .in(parent_path(sources_.front()->directory));
        // The recorded ranges are those of the rows before any pending change.
        const bool is_stale = has_pending_changes(sources_);
        rule.expire_at = is_stale || ttl_.is_due(*now) ? now : std::nullopt;
        rule.expire_all = !is_stale && ttl_.has_all_expired(*now);
    }
    if (options_.deduplicate && options_.deduplicate_by.empty())
        for (const std::string& name : names_)
            if (table_.find_column(name) != nullptr)
                rule.deduplicate_by.push_back(name);
    return rule;
}

PartRecipe PartitionMerge::plan_result() {
    const CodecChain inherited = default_codec_for(table_, sources_);
    const CodecChain* recompression =
        options_.apply_ttl_at ? ttl_.recompression(table_, *options_.apply_ttl_at) : nullptr;
    PartRecipe recipe = plan_part(table_, name_, sources_, names_, bulk_of(sources_, name_.level),
                                  recompression != nullptr ? *recompression : inherited, notices_, !reducing_);
    // RECOMPRESS never reaches projections.
    recipe.projection_codec = inherited;
    if (!table_.partition_key.empty() && !name_.is_date_named())
        recipe.partition = sources_.back()->read("partition.dat");
    recipe.ttl_applied_at = rule_.expire_at;
    if (!rule_.expire_at && ttl_.is_complete && !has_pending_changes(sources_))
        recipe.ttl = ttl_.ranges;
    return recipe;
}

void PartitionMerge::note_what_is_left_out() {
    std::set<std::string> notes;
    for (const Part* source : sources_)
        for (const std::string& projection : source->projection_names())
            if (table_.find_projection(projection) == nullptr)
                notes.insert("projection " + quote_name_if_needed(projection) +
                             " is not in the table's definition, and is left out");
    for (const ProjectionPlan& plan : projections_)
        if (plan.action == ProjectionAction::dropped)
            notes.insert("projection " + quote_name_if_needed(plan.definition->name) +
                         " is dropped, as deduplicate_merge_projection_mode says");
    notices_.insert(notices_.end(), notes.begin(), notes.end());
}

uint64_t PartitionMerge::parent_memory_bytes() const {
    const uint64_t all_sorted = 4 * bulk_of(sources_, 0).bytes * recipe_.projections.size();
    return strategy_.memory_bytes + std::min(all_sorted, projection_sorting_bytes());
}

uint64_t PartitionMerge::memory_bytes() const {
    uint64_t bytes = parent_memory_bytes();
    for (const ProjectionPlan& plan : projections_)
        if (plan.action == ProjectionAction::merged)
            bytes = std::max(bytes,
                             ProjectionMerge(projection_writer({}), *plan.definition, plan.sources()).memory_bytes());
    return bytes;
}

bool PartitionMerge::changes_anything() const {
    const Part& first = *sources_.front();
    // A level above 0 promises that the engine's rule was applied.
    return sources_.size() > 1 || (rule_.engine != Engine::ordinary && first.name.level == 0) || has_deleted_rows_ ||
           first.pending || rule_.expire_at || rule_.cleanup || !rule_.deduplicate_by.empty() ||
           recipe_.layout.default_codec != first.read_default_codec().value_or(recipe_.layout.default_codec) ||
           std::ranges::any_of(projections_,
                               [&](const ProjectionPlan& plan) {
                                   return !plan.definition->where &&
                                          !first.load_projection_if_whole(plan.definition->name);
                               }) ||
           !old_codec_columns_.empty() || (rule_.engine == Engine::graphite && is_due_for_rollup(table_, first));
}

MergedPart PartitionMerge::summary() const {
    MergedPart part{.name = name_,
                    .vertical = strategy_.vertical,
                    .reason = strategy_.reason,
                    .compact = recipe_.layout.marks.is_compact()};
    for (const Part* source : sources_) {
        part.sources.push_back(source->name.to_string());
        part.source_rows += source->rows;
        part.source_bytes += source->bytes_on_disk();
        part.source_plain_bytes += plain_bytes(*source);
    }
    for (const ProjectionPlan& plan : projections_)
        part.projections.push_back({plan.definition->name, plan.action});
    return part;
}

RowMerge PartitionMerge::row_merge(Advance advance) const {
    return {.table = table_,
            .sources = sources_,
            .rule = rule_,
            .may_copy =
                recipe_.layout.marks.version == 2 && wide_sources_have_codec(sources_, recipe_.layout.default_codec),
            .advance = std::move(advance)};
}

ProjectionWriter PartitionMerge::projection_writer(Advance advance) const {
    return {table_, sources_, recipe_.projection_codec, name_.level, std::move(advance)};
}

MergeProgress::Work PartitionMerge::work() const {
    const PartBulk bulk = bulk_of(sources_, 0);
    MergeProgress::Work work{
        .part = name_.to_string(), .rows = bulk.rows, .columns = names_.size(), .bytes = bulk.bytes};
    work.merging_columns = strategy_.vertical ? merging_columns(table_, {}, rule_, names_).size() : work.columns;
    for (const ProjectionPlan& plan : projections_)
        work.projection_values +=
            plan.definition->table->columns.size() *
            (plan.action == ProjectionAction::rebuilt ? bulk.rows : bulk_of(plan.sources(), 0).rows);
    return work;
}

void PartitionMerge::write(const std::string& directory, MergedPart& summary, const OnProgress& on_progress) const {
    const auto started = std::chrono::steady_clock::now();
    MergeProgress progress(work(), on_progress);
    const Advance advance_columns = [&](uint64_t values) { progress.advance_columns(values); };
    const Advance advance_projections = [&](uint64_t values) { progress.advance_projections(values); };

    PartRecipe recipe = recipe_;
    recipe.advance = advance_projections;
    std::mutex noting;
    recipe.notify = [&](const std::string& notice) {
        const std::lock_guard lock(noting);
        summary.notices.insert(std::ranges::upper_bound(summary.notices, notice), notice);
    };
    PartBuilder builder(std::move(recipe), directory);
    const ProjectionWriter writer = projection_writer(advance_projections);
    std::vector<const ProjectionPlan*> merged;
    std::vector<uint64_t> bytes{parent_memory_bytes()};
    for (const ProjectionPlan& plan : projections_) {
        if (plan.action != ProjectionAction::merged)
            continue;
        merged.push_back(&plan);
        bytes.push_back(ProjectionMerge(writer, *plan.definition, plan.sources()).memory_bytes());
    }
    const auto write_job = [&](size_t job) {
        if (job == 0)
            merge_in_passes(row_merge(advance_columns), strategy_, builder);
        else
            ProjectionMerge(writer, *merged[job - 1]->definition, merged[job - 1]->sources()).write(builder.files());
    };
    // Merged projections do not read the parent, but a part that loses all its rows has none.
    if (reducing_) {
        write_job(0);
        if (builder.rows() != 0)
            for (size_t job = 1; job < bytes.size(); ++job)
                write_job(job);
    } else {
        parallel_within_budget(bytes, write_job);
    }
    const Part part = builder.finish();
    progress.finish();
    summary.rows = part.rows;
    summary.bytes_on_disk = part.bytes_on_disk();
    summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

} // namespace parts
