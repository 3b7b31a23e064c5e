#pragma once

#include "formats/base/error.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/sort/key_columns.h"

namespace parts {

/// One source of a merge: rows in key order, in blocks that have the key's columns.
class MergeInput {
public:
    struct Chunk {
        Block block;
        double other_bytes = 0; ///< What these rows will take in columns that the block does not have.
        double plain_bytes = 0; ///< Their size in all columns, by which granules are cut.
    };

    virtual ~MergeInput() = default;

    /// Nothing after the last row. The limits are a wish, and count `other_bytes`.
    virtual std::optional<Chunk> next(BatchLimits limits) = 0;
    /// 0 if that is not known.
    [[nodiscard]] virtual uint64_t total_rows() const { return 0; }
    /// The first row of each granule and then the number of rows, if the result could take granules over unchanged.
    [[nodiscard]] virtual std::span<const uint64_t> copyable_granules() const { return {}; }
    /// What to say if the rows turn out not to be in order.
    [[nodiscard]] virtual Error unsorted() const;
};

using MergeInputs = std::vector<std::unique_ptr<MergeInput>>;

/// The columns of a merge of parts, by the stage that reads them.
struct MergeColumns {
    std::vector<std::string> merging;   ///< Read to find the order and to apply the rule.
    std::vector<std::string> gathering; ///< Read later, one at a time, in the order that was found.
    std::vector<std::string> kept;      ///< Those of the gathered that a window holds together.
};

/// The arguments outlive the result. It opens its files with the first read, and closes them with the last.
std::unique_ptr<MergeInput> part_input(const Part& part, const TableDefinition& table, const MergeColumns& columns,
                                       const KeyColumns& key, bool may_copy);
/// `key` outlives the result. It is null if the blocks have the key's columns already.
std::unique_ptr<MergeInput> stream_input(std::unique_ptr<RowSource> rows, const KeyColumns* key);

} // namespace parts
