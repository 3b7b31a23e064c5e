#include "lib/merge/merge_table.h"

#include "formats/base/workers.h"
#include "lib/build/install/staging.h"
#include "lib/index/omission.h"
#include "lib/install/assumptions.h"
#include "lib/install/current_sources.h"
#include "lib/merge/merge_runs.h"
#include "lib/merge/merge_selection.h"
#include "lib/merge/partition_merge.h"

#include <algorithm>

namespace parts {
namespace {

void add_distinct(std::vector<std::string>& list, const std::vector<std::string>& more) {
    for (const std::string& item : more)
        if (std::ranges::find(list, item) == list.end())
            list.push_back(item);
}

/// One table's merges, from their planning to their publication.
class TableMerge {
public:
    TableMerge(const TableSnapshot& found, const MergeOptions& options)
        : found_(found), table_(found.require_definition()), options_(options), changes_(found) {
        require_mergeable_engine(table_, options);
        output_directory(found, options);
        parts_ = load_parts(select_sources(found, options.partitions), table_.settings.index_granularity);
        parallel_for(parts_.size(), [&](size_t i) { changes_.attach(parts_[i], options.reach()); });
        const std::vector<Sources> partitions = by_partition(parts_);
        std::vector<std::vector<PlannedRun>> planned(partitions.size());
        parallel_for(partitions.size(), [&](size_t i) {
            for (const Sources& run : cut_into_runs(partitions[i], changes_, options))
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
        if (options_.dry_run || merges_.empty())
            return std::move(result_);
        if (options_.checks_space)
            require_space(result_.space_needed);
        std::map<std::string, Staging> stagings;
        std::vector<std::string> directories;
        std::vector<uint64_t> memory;
        for (size_t i = 0; i < merges_.size(); ++i) {
            const std::string output = parent_path(result_.parts[i].path);
            const Owner owner = options_.output.empty() ? Owner::directory : Owner::user;
            Staging& staging = stagings.try_emplace(output, output, options_.sync, owner).first->second;
            directories.push_back(staging.new_part(result_.parts[i].name.to_string()));
            memory.push_back(merges_[i]->memory_bytes());
        }
        parallel_within_budget(memory, [&](size_t i) { merges_[i]->write(directories[i], result_.parts[i]); });
        for (const MergedPart& part : result_.parts)
            add_distinct(result_.notices, part.notices);
        note_omissions(directories);
        // A server may have started meanwhile.
        output_directory(found_, options_);
        for (auto& [output, staging] : stagings)
            staging.publish();
        return std::move(result_);
    }

private:
    struct PlannedRun {
        Sources sources;
        std::unique_ptr<PartitionMerge> merge;
        std::vector<std::string> pending;
    };

    void plan(const Sources& sources, std::vector<PlannedRun>& planned) const {
        std::vector<std::string> pending =
            require_current(found_, changes_, sources, options_, options_.apply_ttl_at.has_value());
        require_matching_keys(table_, **std::ranges::max_element(sources, {}, &Part::rows));
        auto merge = std::make_unique<PartitionMerge>(found_, table_, sources, options_);
        if ((options_.output.empty() || options_.max_part_size) && !merge->changes_anything())
            return;
        planned.push_back({sources, std::move(merge), std::move(pending)});
    }

    void record(PlannedRun run) {
        auto& [sources, merge, pending] = run;
        const uint64_t bytes = space_needed(sources);
        const std::string output = output_directory(found_, options_, sources, bytes);
        result_.space_needed[output] += bytes;
        add_distinct(result_.notices, merge->notices());
        add_distinct(result_.notices, pending);
        MergedPart& part = result_.parts.emplace_back(merge->summary());
        part.path = output + "/" + part.name.to_string();
        NewPart& installed = result_.new_parts.emplace_back(NewPart{part.name, part.path});
        for (size_t i = 0; !options_.output.empty() && i < sources.size(); ++i)
            installed.sources.push_back(SourcePart::of(*sources[i]));
        merges_.push_back(std::move(merge));
        runs_.push_back(sources);
    }

    void note_omissions(const std::vector<std::string>& directories) {
        std::vector<std::vector<Omission>> omissions(options_.output.empty() ? 0 : merges_.size());
        parallel_for(omissions.size(), [&](size_t i) {
            const Part written = load_part({directories[i], result_.parts[i].name}, table_.settings.index_granularity);
            omissions[i] = omissions_in(table_, written, runs_[i]);
        });
        for (const std::vector<Omission>& of_part : omissions)
            for (const Omission& omission : of_part)
                add_distinct(result_.still_to_materialize, {materialize_command(omission)});
    }

    void vet_sources() {
        Sources sources;
        for (const Sources& run : runs_)
            sources.insert(sources.end(), run.begin(), run.end());
        if (sources.empty())
            return;
        add_distinct(result_.notices, weigh_assumptions(found_, sources));
        if (const auto warning = options_.trusts_key ? std::nullopt : require_whole_key(found_, sources))
            result_.notices.push_back(*warning);
    }

    const TableSnapshot& found_;
    const TableDefinition& table_;
    const MergeOptions& options_;
    TableChanges changes_;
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
