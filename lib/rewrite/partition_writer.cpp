#include "lib/rewrite/partition_writer.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"

#include <algorithm>

namespace parts {
namespace {

/// Up to here a partition is seen whole before it is written. It is past the usual size for a wide part.
constexpr uint64_t most_small_bytes = 12 << 20;
constexpr size_t most_waiting_parts = 128;

/// The blocks that have been looked at, and then the rest of their source.
class Resumed final : public RowSource {
public:
    Resumed(std::vector<BlockRange> head, RowSource& rest) : head_(std::move(head)), rest_(rest) {}

    std::optional<Block> next() override {
        return given_ < head_.size() ? std::move(head_[given_++].block) : rest_.next();
    }

private:
    std::vector<BlockRange> head_;
    size_t given_ = 0;
    RowSource& rest_;
};

} // namespace

PartitionWriter::PartitionWriter(const PartPattern& pattern, BatchLimits all_rows, WriteJob& job, std::string output,
                                 RewriteResult& result)
    : pattern_(pattern), all_rows_(all_rows), job_(job), output_(std::move(output)), result_(result),
      small_bytes_(std::min(most_small_bytes, memory_budget().working_bytes() / 8)) {}

void PartitionWriter::write(const std::string& partition, RowSource& rows) {
    std::vector<BlockRange> head;
    uint64_t bytes = 0;
    while (std::optional<Block> block = rows.next()) {
        if (const size_t count = block->rows; count != 0) {
            bytes += memory_size(*block);
            head.push_back({std::move(*block), 0, count});
        }
        if (bytes > small_bytes_) {
            write_waiting();
            Job job = plan(partition, {.bytes = all_rows_.bytes, .rows = all_rows_.rows});
            Resumed all(std::move(head), rows);
            return build(job, &all);
        }
    }
    if (head.empty())
        return;
    Block block = join_ranges(std::move(head));
    Job& job = waiting_.emplace_back(plan(partition, {.bytes = byte_size(block), .rows = block.rows}));
    choose_sparse(pattern_.table, job.recipe.layout, block, job.recipe.columns);
    job.rows = std::move(block);
    waiting_bytes_ += bytes;
    if (waiting_bytes_ > small_bytes_ || waiting_.size() == most_waiting_parts)
        write_waiting();
}

PartitionWriter::Job PartitionWriter::plan(const std::string& partition, const PartBulk& size) {
    // A level above 0 says that the engine's rule has been applied.
    const auto number = static_cast<int64_t>(parts_.size() + 1);
    PartName name{.min_block = number, .max_block = number, .level = 1};
    Sources sources;
    if (const Part* replaced = pattern_.replaced) {
        sources = {replaced};
        name = replaced->name;
        name.absorb(replaced->name);
        name.mutation = std::max(name.mutation, replaced->pending ? replaced->pending->version : 0);
    }
    name.partition = partition;
    PartBulk bulk = size;
    bulk.level = name.level;
    std::vector<std::string> notices;
    PartRecipe recipe = plan_part(pattern_.table, name, pattern_.like, pattern_.columns, bulk,
                                  default_codec_for(pattern_.table, pattern_.like), notices);
    plan_all_projections(recipe, notices);
    recipe.notify = [this](const std::string& text) { note(text); };
    std::ranges::for_each(notices, recipe.notify);
    // That of the old table means nothing to the new one, and a server takes the table's own for a part without one.
    recipe.layout.metadata_version.reset();
    recipe.ttl_applied_at = pattern_.ttl_applied_at;
    recipe.advance = [this](uint64_t) { pattern_.advance(0); };
    return {std::move(recipe), job_.stage(output_, name, sources, !sources.empty()),
            parts_.emplace_back(RewrittenPart{name})};
}

void PartitionWriter::build(Job& job, RowSource* rows) {
    PartBuilder builder(std::move(job.recipe), job.directory, &pattern_.structures);
    if (rows != nullptr)
        builder.write(*rows);
    else
        builder.write(std::exchange(job.rows, {}));
    const Part part = builder.finish();
    job.result.rows = part.rows;
    job.result.bytes_on_disk = part.bytes_on_disk();
}

void PartitionWriter::note(const std::string& text) {
    const std::lock_guard lock(noting_);
    if (std::ranges::count(result_.notices, text) == 0)
        result_.notices.push_back(text);
}

void PartitionWriter::write_waiting() {
    std::vector<uint64_t> bytes;
    for (const Job& job : waiting_)
        bytes.push_back(4 * memory_size(job.rows) + job.recipe.projections.size() * small_bytes_);
    parallel_within_budget(bytes, [this](size_t i) { build(waiting_[i], nullptr); });
    waiting_.clear();
    waiting_bytes_ = 0;
}

void PartitionWriter::finish() {
    write_waiting();
    result_.parts.assign(parts_.begin(), parts_.end());
    std::ranges::sort(result_.parts, {}, &RewrittenPart::name);
}

} // namespace parts
