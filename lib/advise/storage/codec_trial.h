#pragma once

#include "lib/advise/storage/column_sample.h"

namespace parts {

struct TrialResult {
    double bytes = 0;
    double decoding_seconds = 0; ///< On one core of this machine. 0 unless it was asked for.
};

/// How much larger the table is than the sample.
struct SampleScale {
    double rows = 1;
    double partitions = 1;
};

/// A sample of a column, cut into the blocks that a part would have, for trying codecs on.
class CodecTrial : private Streams {
public:
    /// Each Column of `sample` is written as a part of its own. `dictionaries` may have, for a LowCardinality column,
    /// all the keys of a partition, of which the sample sees too few. `structures` need not outlive the call.
    CodecTrial(const ColumnSample& sample, const ColumnSample& dictionaries, const OutputColumn& column,
               const PartLayout& layout, uint64_t granule_rows, DynamicStructures& structures);

    [[nodiscard]] uint64_t plain_bytes() const;
    /// From a few blocks of each stream: enough to rank codecs.
    [[nodiscard]] double screen(const CodecChain& codec, SampleScale scale) const;
    /// From all the blocks.
    [[nodiscard]] TrialResult measure(const CodecChain& codec, SampleScale scale) const;

private:
    struct SampleStream final : Stream {
        TypePtr value_type;
        bool is_per_part = false; ///< A dictionary that is written once, however many rows the part has.
        Bytes plain;
        std::vector<size_t> block_ends;

        ByteReader& in() override;
        Bytes& out() override { return plain; }
        Position position() override { return {block_ends.size(), open_bytes()}; }
        [[nodiscard]] size_t open_bytes() const { return plain.size() - (block_ends.empty() ? 0 : block_ends.back()); }
    };

    Stream& get(const StreamName& name) override;
    [[nodiscard]] bool has(const StreamName& name) const override { return streams_.contains(name.name); }
    void fill_dictionary(Serialization& serialization, const Column& keys);
    void write_part(const Column& rows, const Column* keys, size_t begin, size_t end, uint64_t granule_rows);
    void close_blocks(size_t least_bytes);
    [[nodiscard]] TrialResult compress(const CodecChain& codec, SampleScale scale, bool is_thorough) const;

    OutputColumn column_;
    PartLayout layout_;
    std::map<std::string, SampleStream> streams_;
};

} // namespace parts
