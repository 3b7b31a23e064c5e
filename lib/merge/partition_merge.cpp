#include "lib/merge/partition_merge.h"

#include "formats/base/critical_path.h"
#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/build/derived_files.h"
#include "lib/build/layout.h"
#include "lib/merge/merged_shape.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

namespace parts {
namespace {

constexpr size_t min_threads_for_two_merges = 4;

/// Only wide sources are copied from.
bool wide_sources_have_codec(const Sources& sources, const CodecChain& codec) {
    return std::ranges::all_of(sources, [&](const Part* source) {
        return source->is_compact() || source->read_default_codec().value_or(codec) == codec;
    });
}

} // namespace

PartitionMerge::PartitionMerge(const FoundTable& found, const TableDefinition& table, Sources sources,
                               const MergeOptions& options)
    : table_(table), sources_(std::move(sources)), options_(options), name_(merged_name(sources_)),
      ttl_(table, sources_), rule_{.engine = table.engine.kind, .cleanup = options.cleanup},
      has_deleted_rows_(std::ranges::any_of(sources_, [](const Part* source) { return has_row_mask(*source); })),
      inherited_codec_(default_codec_for(table, sources_)) {
    const CodecChain* recompression = nullptr;
    if (const auto& now = options.apply_ttl_at) {
        rule_.expire_at = ttl_.is_due(*now) ? now : std::nullopt;
        rule_.expire_all = ttl_.has_all_expired(*now);
        recompression = ttl_.recompression(table, *now);
    }
    const std::vector<std::string> names = merged_columns(table, sources_);
    rule_.deduplicate_by = options.deduplicate_by;
    for (size_t i = 0; options.deduplicate && options.deduplicate_by.empty() && i < names.size(); ++i)
        if (table.find_column(names[i]) != nullptr)
            rule_.deduplicate_by.push_back(names[i]);
    reducing_ = rule_.engine != Engine::ordinary || has_deleted_rows_ || rule_.expire_at ||
                !rule_.deduplicate_by.empty() || has_pending_changes(sources_);

    layout_ = choose_layout(table, sources_, bulk_of(sources_, name_.level),
                            recompression != nullptr ? *recompression : inherited_codec_);
    may_copy_ = layout_.marks.version == 2 && wide_sources_have_codec(sources_, layout_.default_codec);
    columns_ = output_columns(table, names, layout_);
    choose_sparse(table, layout_, sources_, columns_);
    strategy_ =
        choose_strategy(row_merge({}), columns_, layout_.marks.is_compact(), options.algorithm, options.memory_limit);
    std::vector<NameAndType> stored;
    for (const OutputColumn& column : columns_)
        stored.push_back({column.name, column.type});
    indexes_ = plan_index_writers(table, stored, layout_, sources_, reducing_ ? Sources{} : sources_, notices_);
    projections_ = plan_projections(found, table, sources_, rule_, reducing_);
    note_what_is_left_out();
    estimate_memory();
}

void PartitionMerge::note_what_is_left_out() {
    std::set<std::string> notes;
    for (const std::string& column : undeclared_columns(table_, sources_))
        notes.insert("column " + quote_name_if_needed(column) + " is not in the table's definition, and is left out");
    for (const Part* source : sources_) {
        for (const std::string& projection : source->projection_names())
            if (table_.find_projection(projection) == nullptr)
                notes.insert("projection " + quote_name_if_needed(projection) +
                             " is not in the table's definition, and is left out");
        if (source->checksums.has_name_starting_with("statistics"))
            notes.insert("column statistics are left out; the server supplies them in its next merge");
    }
    for (const ProjectionPlan& plan : projections_)
        if (plan.action == ProjectionAction::dropped)
            notes.insert("projection " + quote_name_if_needed(plan.definition->name) +
                         " is dropped, as deduplicate_merge_projection_mode says");
    notices_.insert(notices_.end(), notes.begin(), notes.end());
}

void PartitionMerge::estimate_memory() {
    if (!options_.memory_limit)
        return;
    shared_bytes_ = strategy_.shared_bytes;
    thread_bytes_ = strategy_.thread_bytes;
    const ProjectionWriter writer = projection_writer({});
    for (const ProjectionPlan& plan : projections_) {
        if (plan.action == ProjectionAction::rebuilt) {
            thread_bytes_ = std::max(thread_bytes_, writer.rebuild_thread_bytes(sources_));
        } else if (plan.action == ProjectionAction::merged) {
            const Strategy strategy = writer.merge_strategy(*plan.definition, plan.sources());
            shared_bytes_ = std::max(shared_bytes_, strategy.shared_bytes);
            thread_bytes_ = std::max(thread_bytes_, strategy.thread_bytes);
        }
    }
}

bool PartitionMerge::changes_anything() const {
    const Part& first = *sources_.front();
    // A level above 0 promises that the engine's rule was applied.
    return sources_.size() > 1 || (rule_.engine != Engine::ordinary && first.name.level == 0) || has_deleted_rows_ ||
           first.pending || rule_.expire_at || rule_.cleanup || !rule_.deduplicate_by.empty() ||
           layout_.default_codec != first.read_default_codec().value_or(layout_.default_codec) ||
           std::ranges::any_of(projections_, [&](const ProjectionPlan& plan) {
               return !plan.definition->where && !first.load_projection_if_whole(plan.definition->name);
           });
}

MergedPart PartitionMerge::summary() const {
    MergedPart part{.name = name_,
                    .vertical = strategy_.vertical,
                    .reason = strategy_.reason,
                    .compact = layout_.marks.is_compact()};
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
            .granules = granule_limits(table_, layout_),
            .may_copy = may_copy_,
            .advance = std::move(advance)};
}

ProjectionWriter PartitionMerge::projection_writer(Advance advance) const {
    return {table_, sources_, inherited_codec_, name_.level, options_.memory_limit, std::move(advance)};
}

std::optional<std::string> PartitionMerge::stored_partition() const {
    if (table_.partition_key.empty() || name_.is_date_named())
        return std::nullopt;
    return sources_.back()->read("partition.dat");
}

uint64_t PartitionMerge::values_to_merge() const {
    const uint64_t rows = bulk_of(sources_, 0).rows;
    uint64_t values = rows * columns_.size();
    for (const ProjectionPlan& plan : projections_)
        values += plan.definition->table->columns.size() *
                  (plan.action == ProjectionAction::rebuilt ? rows : bulk_of(plan.sources(), 0).rows);
    return values;
}

Part PartitionMerge::write_parent(PartFiles& files, const Advance& advance) const {
    Part part = merge_in_levels(row_merge(advance), strategy_, false, files, columns_);
    part.name = name_;
    const size_t indexes = part.rows == 0 ? 0 : indexes_.size();
    parallel_for(indexes + 2, [&](size_t i) {
        advance(0);
        if (i < indexes)
            write_derived(table_, indexes_[i], part, files);
        else if (i == indexes)
            write_partition_files(table_, part, stored_partition(), reducing_ ? Sources{} : sources_, files);
        else if (rule_.expire_at || !ttl_.is_complete || has_pending_changes(sources_))
            write_ttl(measure_ttl(table_, part, rule_.expire_at), files);
        else
            write_ttl(ttl_.ranges, files);
    });
    return part;
}

void PartitionMerge::write(const std::string& directory, MergedPart& summary) const {
    const auto started = std::chrono::steady_clock::now();
    const std::string label = name_.to_string();
    const uint64_t total = values_to_merge();
    std::atomic<uint64_t> done = 0;
    const Advance advance = [&](uint64_t values) {
        if (options_.progress)
            options_.progress(label, std::min(done += values, total), total);
    };

    PartFiles files(directory, layout_);
    const ProjectionWriter writer = projection_writer(advance);
    Part part;
    // Merged projections do not read the parent. Each merge in flight takes its own memory, and keeps a few threads
    // busy.
    const bool side_by_side = !options_.memory_limit && thread_count() >= min_threads_for_two_merges;
    (side_by_side ? parallel_for : run_one_by_one)(projections_.size() + 1, [&](size_t i) {
        if (i == 0)
            part = write_parent(files, advance);
        else if (const ProjectionPlan& plan = projections_[i - 1];
                 plan.action == ProjectionAction::merged && !reducing_)
            writer.merge(*plan.definition, plan.sources(), files);
    });
    // A part that has lost all its rows has no projections.
    for (const ProjectionPlan& plan : projections_) {
        if (part.rows != 0 && plan.action == ProjectionAction::merged && reducing_)
            writer.merge(*plan.definition, plan.sources(), files);
        else if (part.rows != 0 && plan.action == ProjectionAction::rebuilt)
            writer.rebuild(*plan.definition, part, files);
    }
    summary.rows = part.rows;
    summary.bytes_on_disk = files.finish().total_size();
    summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

} // namespace parts
