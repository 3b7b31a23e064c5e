#include "lib/rewrite/rewrite_table.h"

#include "formats/base/memory.h"
#include "lib/rewrite/conversion.h"
#include "lib/rewrite/partition_sorter.h"
#include "lib/rewrite/partition_writer.h"
#include "lib/rewrite/survey.h"
#include "lib/rows/merge/graphite_rollup.h"
#include "lib/rows/merge/merged_rows.h"
#include "lib/scan/plain_sized.h"
#include "lib/scan/table_scan.h"
#include "lib/table/completeness.h"

#include <algorithm>

namespace parts {
namespace {

void require_writable(const TableDefinition& target) {
    if (target.engine.kind == Engine::graphite)
        static_cast<void>(GraphitePatterns(graphite_rules(target)));
    if (target.old_syntax)
        throw Error::refused("the new table has the syntax MergeTree(date, key, granularity)",
                             "define it with PARTITION BY and ORDER BY");
    for (const TypePtr& type : target.partition_key.types())
        if (bare_type(type)->is_float())
            throw Error::refused("the new partition key is a float, whose equal values can have different ids");
    static_cast<void>(target.sorting_key.types());
}

class PartitionRows final : public RowSource {
public:
    PartitionRows(PartitionSorter& sorter, const std::function<void(uint64_t)>& advance)
        : sorter_(sorter), advance_(advance) {}

    std::optional<Block> next() override {
        std::optional<Block> block = sorter_.next_rows();
        advance_(block ? block->rows : 0);
        return block;
    }

private:
    PartitionSorter& sorter_;
    const std::function<void(uint64_t)>& advance_;
};

class Rewrite {
public:
    Rewrite(const TableSnapshot& source, const TableDefinition& target, const RewriteOptions& options, WriteJob& job)
        : job_(job), target_(target), options_(options), columns_(stored_column_names(target)),
          conversion_(source.require_definition(), target, options, result_.notices), scan_(source, scan_request()),
          survey_(source, target, options, bind_conversion()) {
        if (options.replaces_source)
            replaced_ = job.load(source.selected_places());
        result_.source_parts = survey_.parts;
        result_.bytes_needed = survey_.bytes_needed;
    }

    RewriteResult run() {
        if (options_.dry_run)
            return std::move(result_);
        const std::string output = job_.reserve({}, result_.bytes_needed);
        job_.begin();
        if (survey_.rows != 0) {
            const ScratchDirectory scratch(job_.scratch_in(output) + "/sorting");
            PartitionSorter sorter(target_, columns_, memory_budget().working_bytes() / 4 * 3,
                                   scratch.path() + "/runs");
            sort_rows(sorter);
            write_parts(sorter);
        }
        job_.publish();
        for (RewrittenPart& part : result_.parts)
            part.path = output + "/" + part.name.to_string();
        return std::move(result_);
    }

private:
    /// Returns what of it depends on the time zone.
    ZoneUses bind_conversion() {
        conversion_.bind(scan_.columns());
        return conversion_.zone_uses(scan_.bound());
    }

    [[nodiscard]] ScanRequest scan_request() const {
        ScanRequest request{.computed = conversion_.inputs(),
                            .where = options_.where,
                            .partitions = options_.partitions,
                            .changes = options_.change_scope()};
        request.apply(options_.query_settings);
        return request;
    }

    void report(std::string_view stage, uint64_t done, uint64_t total) const {
        if (options_.progress)
            options_.progress(stage, std::min(done, total), total);
    }

    void sort_rows(PartitionSorter& sorter) {
        PlainSizedBatches plain_sized(scan_);
        RowSource& rows = conversion_.computes() ? static_cast<RowSource&>(plain_sized) : scan_;
        while (std::optional<Block> block = rows.next()) {
            result_.selected_rows += block->rows;
            report("sorting", result_.selected_rows, survey_.rows);
            if (block->rows != 0)
                sorter.add(conversion_.convert(std::move(*block)));
        }
    }

    void write_parts(PartitionSorter& sorter) {
        std::atomic<uint64_t> done = 0;
        const PartPattern pattern{
            .table = target_,
            .columns = columns_,
            .like = {&survey_.examples[0], &survey_.examples[1]},
            .structures = survey_.structures,
            .ttl_applied_at = options_.apply_ttl_at,
            .replaced = replaced_.empty() ? nullptr : &replaced_.front(),
            .advance = [&](uint64_t rows) { report("writing", done += rows, result_.selected_rows); }};
        const RowRule rule{.engine = target_.engine.kind, .expire_at = options_.apply_ttl_at};
        PartitionWriter writer(pattern, sorter.size(), job_, options_.output, result_);
        while (const std::optional<std::string> partition = sorter.next_partition()) {
            std::unique_ptr<RowSource> rows = std::make_unique<PartitionRows>(sorter, pattern.advance);
            if (rule.engine != Engine::ordinary || rule.expire_at)
                rows = apply_rule(target_, rule, columns_, std::move(rows));
            writer.write(*partition, *rows);
        }
        writer.finish();
    }

    WriteJob& job_;
    const TableDefinition& target_;
    const RewriteOptions& options_;
    RewriteResult result_;
    std::vector<std::string> columns_;
    Conversion conversion_;
    TableScan scan_;
    Survey survey_;
    std::vector<Part> replaced_;
};

} // namespace

RewriteResult rewrite_table(const TableSnapshot& source, const TableSnapshot& target, const RewriteOptions& options) {
    require_writable(target.require_definition());
    WriteJob job(source, options, &target);
    if (const std::optional<Error> why = why_rows_may_be_wrong(source))
        throw Error(*why);
    return Rewrite(source, *target.definition, options, job).run();
}

} // namespace parts
