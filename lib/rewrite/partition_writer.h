#pragma once

#include "lib/build/part_builder.h"
#include "lib/install/write_job.h"
#include "lib/rewrite/rewrite_table.h"

#include <deque>
#include <mutex>

namespace parts {

/// What all the new parts have in common.
struct PartPattern {
    const TableDefinition& table;
    std::vector<std::string> columns;
    Sources like; ///< Parts whose server must be able to read the result.
    DynamicStructures& structures;
    std::optional<int64_t> ttl_applied_at;
    const Part* replaced; ///< The part whose place the new ones are to take. Null for the rows of another table.
    std::function<void(uint64_t rows)> advance;
};

/// Writes a part for each partition. A large one is written as its rows come; small ones wait for each other, and are
/// written side by side.
class PartitionWriter {
public:
    /// `all_rows` is the size of all partitions together. The arguments outlive the writer.
    PartitionWriter(const PartPattern& pattern, BatchLimits all_rows, WriteJob& job, std::string output,
                    RewriteResult& result);

    /// Takes all of the rows, which are in key order. There is no part for none.
    void write(const std::string& partition, RowSource& rows);
    /// Adds the parts to the result.
    void finish();

private:
    struct Job {
        PartRecipe recipe;
        std::string directory;
        RewrittenPart& result;
        Block rows;
    };
    Job plan(const std::string& partition, const PartBulk& bulk);
    void build(Job& job, RowSource* rows);
    void note(const std::string& text);
    void write_waiting();

    const PartPattern& pattern_;
    BatchLimits all_rows_;
    WriteJob& job_;
    std::string output_;
    std::mutex noting_;
    RewriteResult& result_;
    uint64_t small_bytes_;
    std::deque<RewrittenPart> parts_;
    std::vector<Job> waiting_;
    uint64_t waiting_bytes_ = 0;
};

} // namespace parts
