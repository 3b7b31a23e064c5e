#pragma once

#include "formats/part/column_list.h"
#include "lib/build/part_sink.h"

#include <functional>

namespace parts {

/// Hands a sink the columns that it asks for: those that the new part stores as they are, and the others as a
/// reader of that part will see them.
class SinkFeed {
public:
    /// `stored` are the columns of the part, and `block_number` its first. `table` outlives the feed.
    SinkFeed(std::unique_ptr<PartSink> sink, const TableDefinition& table, const ColumnList& stored,
             int64_t block_number);

    /// The stored columns that `add` needs.
    [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }
    [[nodiscard]] bool ignores_order() const {
        return inputs_.size() == 1 && unstored_.empty() && sink_->ignores_order();
    }
    void add(const Block& rows, std::span<const uint32_t> granule_starts);
    /// Also frees the sink.
    void finish() { std::exchange(sink_, nullptr)->finish(); }

private:
    struct Unstored {
        std::string name;
        std::function<Column(const Block&, uint64_t first_row)> compute;
    };
    void provide(const NameAndType& column, const TableDefinition& table, const ColumnList& stored, size_t depth);

    std::unique_ptr<PartSink> sink_;
    int64_t block_number_;
    std::vector<std::string> inputs_;
    std::vector<Unstored> unstored_; ///< Each after those that it reads.
    uint64_t position_ = 0;
};

} // namespace parts
