#include "lib/merge/merge_table.h"

#include "formats/base/workers.h"
#include "lib/install/file_tree.h"
#include "lib/install/write_job.h"
#include "lib/merge/merge_runs.h"
#include "lib/merge/merge_selection.h"
#include "lib/merge/partition_merge.h"
#include "lib/scan/definition_fit.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

/// `parts` are in name order.
std::vector<Sources> by_partition(const std::vector<Part>& parts) {
    std::vector<Sources> groups;
    for (const Part& part : parts) {
        if (groups.empty() || groups.back().front()->name.partition != part.name.partition)
            groups.emplace_back();
        groups.back().push_back(&part);
    }
    return groups;
}

/// On each disk that may get a new part, less what the server keeps free.
std::vector<uint64_t> free_bytes_by_disk(const TableSnapshot& table, const MergeOptions& options) {
    std::vector<uint64_t> rooms;
    for (const DataPath& data_path : options.output.empty()
                                         ? table.data_paths
                                         : std::vector{DataPath{.directory = nearest_existing(options.output)}})
        if (const std::optional<uint64_t> free =
                data_path.storage.is_local() ? free_space(data_path.directory) : std::nullopt)
            rooms.push_back(*free - std::min(*free, data_path.reserved_bytes));
    return rooms;
}

/// One table's merges, from their planning to their publication.
class TableMerge {
public:
    TableMerge(const TableSnapshot& found, const MergeOptions& options)
        : found_(found), table_(found.require_definition()), options_(options), job_(found, options) {
        require_mergeable_engine(found, options);
        parts_ = job_.load(select_sources(found, options.partitions));
        const std::vector<Sources> partitions = by_partition(parts_);
        std::vector<std::vector<PlannedRun>> planned(partitions.size());
        parallel_for(partitions.size(), [&](size_t i) {
            for (const Sources& run : cut_into_runs(partitions[i], job_.changes(), options))
                plan(run, planned[i]);
        });
        std::vector<PlannedRun> runs;
        for (size_t i = 0; i < partitions.size(); ++i) {
            if (planned[i].empty())
                result_.skipped_partitions.push_back(partitions[i].front()->name.partition);
            std::ranges::move(planned[i], std::back_inserter(runs));
        }
        fit_into_room(runs);
        for (PlannedRun& run : runs)
            record(std::move(run));
        vet_sources();
    }

    MergeResult run() {
        if (!options_.dry_run && !merges_.empty())
            write();
        result_.notices = job_.notices();
        result_.space_needed = job_.reserved();
        return std::move(result_);
    }

private:
    struct PlannedRun {
        Sources sources;
        std::unique_ptr<PartitionMerge> merge;
        std::vector<std::string> pending;
        std::optional<ResultSize> expected;

        [[nodiscard]] uint64_t bytes_needed() const {
            // The rows that stay may be the larger ones, and compress less well than among their neighbours.
            return std::min(space_needed(sources), expected ? expected->bytes + expected->bytes / 4 : UINT64_MAX);
        }
    };

    static uint64_t bytes_needed(const std::vector<PlannedRun>& runs) {
        uint64_t bytes = 0;
        for (const PlannedRun& run : runs)
            bytes += run.bytes_needed();
        return bytes;
    }

    /// Counting takes a pass over some columns, so a run does it only where the sources' own size would not fit.
    void fit_into_room(std::vector<PlannedRun>& runs) {
        const std::vector<uint64_t> rooms =
            options_.checks_space ? free_bytes_by_disk(found_, options_) : std::vector<uint64_t>();
        const bool is_tight = !rooms.empty() && bytes_needed(runs) > std::ranges::min(rooms);
        parallel_for(runs.size(), [&](size_t i) {
            if (options_.counts_rows || is_tight || runs[i].merge->expires_all())
                runs[i].expected = runs[i].merge->count_rows();
        });
        const uint64_t room = std::reduce(rooms.begin(), rooms.end());
        if (!is_tight || !job_.is_in_place() || options_.dry_run || bytes_needed(runs) <= room)
            return;
        const uint64_t needed = bytes_needed(runs);
        std::vector<PlannedRun> emptying = runs_that_leave_no_row(runs);
        if (emptying.empty())
            return;
        lack_of_room_ = Error::output(fmt::format("the other merges may need {}, and {} is free", format_bytes(needed),
                                                  format_bytes(room)),
                                      "have the replaced parts removed, by starting the server or as parts inspect "
                                      "says for its data root, and merge again")
                            .in(found_.directory);
        runs = std::move(emptying);
    }

    /// Takes them out of `runs`. Like a server, it also drops a part that has wholly expired by itself.
    std::vector<PlannedRun> runs_that_leave_no_row(std::vector<PlannedRun>& runs) const {
        std::vector<PlannedRun> emptying;
        for (PlannedRun& run : runs) {
            if (run.bytes_needed() == 0) {
                emptying.push_back(std::move(run));
                continue;
            }
            for (const Part* source : options_.apply_ttl_at && !options_.cleanup ? run.sources : Sources()) {
                std::vector<PlannedRun> alone;
                plan({source}, alone);
                if (!alone.empty() && alone.front().merge->expires_all()) {
                    alone.front().expected.emplace();
                    emptying.push_back(std::move(alone.front()));
                }
            }
        }
        return emptying;
    }

    void plan(const Sources& sources, std::vector<PlannedRun>& planned) const {
        std::vector<std::string> pending = job_.vet_run(sources, options_.apply_ttl_at.has_value());
        require_matching_keys(table_, **std::ranges::max_element(sources, {}, &Part::rows));
        auto merge = std::make_unique<PartitionMerge>(found_, table_, sources, options_);
        if ((options_.output.empty() || options_.max_part_size) && !merge->changes_anything())
            return;
        planned.push_back({sources, std::move(merge), std::move(pending)});
    }

    void record(PlannedRun run) {
        auto& [sources, merge, pending, expected] = run;
        job_.note(merge->notices());
        job_.note(pending);
        MergedPart& part = result_.parts.emplace_back(merge->summary());
        part.expected = expected;
        part.path = job_.reserve(sources, run.bytes_needed()) + "/" + part.name.to_string();
        merges_.push_back(std::move(merge));
        runs_.push_back(sources);
    }

    void write() {
        job_.begin();
        std::vector<std::string> directories;
        std::vector<uint64_t> memory;
        for (size_t i = 0; i < merges_.size(); ++i) {
            const MergedPart& part = result_.parts[i];
            directories.push_back(job_.stage(parent_path(part.path), part.name, runs_[i]));
            memory.push_back(merges_[i]->memory_bytes());
        }
        const uint64_t total = result_.source_plain_bytes();
        std::atomic<uint64_t> done = 0;
        const OnProgress on_progress = [&](std::string_view stage, uint64_t more_bytes) {
            if (options_.progress)
                options_.progress(stage, done += more_bytes, total);
        };
        parallel_within_budget(memory,
                               [&](size_t i) { merges_[i]->write(directories[i], result_.parts[i], on_progress); });
        for (const MergedPart& part : result_.parts)
            job_.note(part.notices);
        job_.publish();
        if (lack_of_room_)
            throw Error(*lack_of_room_);
    }

    void vet_sources() {
        Sources sources;
        for (const Sources& run : runs_)
            sources.insert(sources.end(), run.begin(), run.end());
        ZoneUses uses;
        for (const std::unique_ptr<PartitionMerge>& merge : merges_)
            uses.add(merge->zone_uses());
        job_.vet_definition(sources, uses);
        if (!options_.trusts_key)
            require_signs_of_folding(found_, sources);
    }

    const TableSnapshot& found_;
    const TableDefinition& table_;
    const MergeOptions& options_;
    WriteJob job_;
    std::vector<Part> parts_;
    std::vector<std::unique_ptr<PartitionMerge>> merges_;
    std::vector<Sources> runs_;         ///< One for each merge.
    std::optional<Error> lack_of_room_; ///< For the merges that were left out.
    MergeResult result_;
};

} // namespace

uint64_t MergeResult::source_plain_bytes() const {
    uint64_t bytes = 0;
    for (const MergedPart& part : parts)
        bytes += part.source_plain_bytes;
    return bytes;
}

ResultSize MergeResult::expected_removal() const {
    ResultSize removed;
    for (const MergedPart& part : parts) {
        if (part.expected) {
            removed.rows += part.source_rows - part.expected->rows;
            removed.bytes += part.source_bytes - part.expected->bytes;
        }
    }
    return removed;
}

MergeResult merge_table(const TableSnapshot& found, const MergeOptions& options) {
    return TableMerge(found, options).run();
}

} // namespace parts
