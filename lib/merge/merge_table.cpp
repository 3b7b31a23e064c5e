#include "lib/merge/merge_table.h"

#include "formats/base/workers.h"
#include "lib/install/write_job.h"
#include "lib/merge/merge_runs.h"
#include "lib/merge/merge_selection.h"
#include "lib/merge/partition_merge.h"
#include "lib/scan/definition_fit.h"

#include <algorithm>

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
        for (size_t i = 0; i < partitions.size(); ++i) {
            if (planned[i].empty())
                result_.skipped_partitions.push_back(partitions[i].front()->name.partition);
            for (PlannedRun& run : planned[i])
                record(std::move(run));
        }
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
    };

    void plan(const Sources& sources, std::vector<PlannedRun>& planned) const {
        std::vector<std::string> pending = job_.vet_run(sources, options_.apply_ttl_at.has_value());
        require_matching_keys(table_, **std::ranges::max_element(sources, {}, &Part::rows));
        auto merge = std::make_unique<PartitionMerge>(found_, table_, sources, options_);
        if ((options_.output.empty() || options_.max_part_size) && !merge->changes_anything())
            return;
        planned.push_back({sources, std::move(merge), std::move(pending)});
    }

    void record(PlannedRun run) {
        auto& [sources, merge, pending] = run;
        job_.note(merge->notices());
        job_.note(pending);
        MergedPart& part = result_.parts.emplace_back(merge->summary());
        part.path = job_.reserve(sources, space_needed(sources)) + "/" + part.name.to_string();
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
        parallel_within_budget(memory, [&](size_t i) { merges_[i]->write(directories[i], result_.parts[i]); });
        for (const MergedPart& part : result_.parts)
            job_.note(part.notices);
        job_.publish();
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
    std::vector<Sources> runs_; ///< One for each merge.
    MergeResult result_;
};

} // namespace

MergeResult merge_table(const TableSnapshot& found, const MergeOptions& options) {
    return TableMerge(found, options).run();
}

} // namespace parts
