#include "lib/rows/sort/spilled_block.h"

#include "formats/codec/codec.h"
#include "formats/codec/scratch_codec.h"
#include "formats/column/streams/serialization.h"

namespace parts {
namespace {

/// As in a granule of a compact part, all streams follow one another.
class JoinedStreams final : public Streams, private Stream {
public:
    explicit JoinedStreams(Bytes& plain) : plain_(plain), reader_(view(plain)) { compact = true; }

    SerializationPtr serialization_of(const TypePtr& type) {
        return make_serialization(type, column_path("c", {.string_sizes = true, .propagate = true}, false), *this);
    }

    Stream& get(const StreamName& /*name*/) override { return *this; }
    [[nodiscard]] bool has(const StreamName& /*name*/) const override { return true; }

private:
    ByteReader& in() override { return reader_; }
    Bytes& out() override { return plain_; }

    Bytes& plain_;
    ByteReader reader_;
};

} // namespace

void write_spilled(const Block& block, Bytes& out) {
    Bytes plain;
    JoinedStreams streams(plain);
    put<uint64_t>(plain, block.rows);
    for (const ColumnPtr& column : block.columns) {
        const SerializationPtr serialization = streams.serialization_of(column->type);
        serialization->write_prefix();
        serialization->write(*column, 0, block.rows);
    }
    out.clear();
    compress_scratch(view(plain), out);
}

Block read_spilled(const Bytes& packed, const Block& like) {
    Bytes plain;
    decompress_block(view(packed), plain);
    JoinedStreams streams(plain);
    Block block{.rows = streams.get({}).in().read<uint64_t>()};
    for (size_t i = 0; i < like.columns.size(); ++i) {
        Column column(like.columns[i]->type);
        const SerializationPtr serialization = streams.serialization_of(column.type);
        serialization->read_prefix();
        serialization->read(block.rows, column);
        block.add(like.names[i], std::move(column));
    }
    return block;
}

} // namespace parts
