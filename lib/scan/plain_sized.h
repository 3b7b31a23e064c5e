#pragma once

#include "lib/rows/row_source.h"

namespace parts {

/// Cuts the blocks of a source that would be large without their dictionaries: a few long values of a LowCardinality
/// column can stand for gigabytes of text.
class PlainSizedBatches final : public RowSource {
public:
    /// `source` outlives this object.
    explicit PlainSizedBatches(RowSource& source) : source_(source) {}

    std::optional<Block> next() override;

private:
    RowSource& source_;
    BlockRange rest_;
};

} // namespace parts
