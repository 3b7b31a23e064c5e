#include "formats/codec/block_writer.h"
#include "formats/codec/stored_block.h"
#include "formats/column/streams/sparse.h"
#include "formats/part/part_writers.h"

#include <algorithm>
#include <map>
#include <stdexcept>

// Must agree with ClickHouse's MergeTreeDataPartWriterCompact.

namespace parts {

/// ClickHouse describes the content of data.bin by one hash for each codec, chained.
class CompactContent {
public:
    void add(std::string_view block, std::string_view plain) { by_method_[block[block_checksum_bytes]].update(plain); }

    void add_blocks(std::string_view blocks) {
        while (!blocks.empty()) {
            const std::string_view block = blocks.substr(0, stored_block_size(blocks, blocks.size()));
            decompress_block(block.substr(block_checksum_bytes), plain_);
            add(block, view(plain_));
            blocks.remove_prefix(block.size());
        }
    }

    void describe(FileChecksum& file) const {
        for (const auto& [method, hasher] : by_method_) {
            Bytes hash;
            put(hash, hasher.hash());
            file.uncompressed_size += hasher.size();
            file.uncompressed_hash = city_hash128(view(hash), file.uncompressed_hash);
        }
    }

private:
    Bytes plain_;
    std::map<char, FileHasher> by_method_;
};

namespace {

/// The content is hashed in the order of the file. A piece that is compressed only then need not be decompressed for
/// it.
constexpr uint64_t most_waiting_plain_bytes = 512 << 10;

/// One granule of one column before compression: all its streams, one after another.
struct CompactGranule {
    struct Stretch {
        size_t begin;
        std::shared_ptr<const Compressor> compressor;
    };
    Bytes plain;
    std::vector<Stretch> stretches; ///< A new one starts where the codec changes.
    std::vector<std::string> streams;
    std::vector<size_t> stream_begins;
    /// Where `plain` holds a Position, which so far is an offset into `plain` itself.
    std::vector<size_t> positions;
};

/// Replaces `plain` with its blocks, and returns the marks of the streams, counted from the first block.
/// That block will lie at `file_offset`, which matters only for a granule with positions. `content` may be null.
std::vector<Position> compress_granule(const CompactGranule& granule, size_t max_block, uint64_t file_offset,
                                       CompactContent* content, Bytes& plain) {
    std::vector<size_t> block_begins;
    std::vector<uint64_t> block_offsets;
    const auto locate = [&](size_t at) {
        const size_t block = std::ranges::upper_bound(block_begins, at) - block_begins.begin() - 1;
        return Position{block_offsets[block], at - block_begins[block]};
    };
    Bytes stored;
    auto position = granule.positions.begin();
    for (size_t i = 0; i < granule.stretches.size(); ++i) {
        const size_t end = i + 1 < granule.stretches.size() ? granule.stretches[i + 1].begin : plain.size();
        for (size_t at = granule.stretches[i].begin; at < end; at += max_block) {
            const size_t size = std::min(max_block, end - at);
            block_begins.push_back(at);
            block_offsets.push_back(stored.size());
            // Positions point backwards, so their blocks already have a place.
            for (; position != granule.positions.end() && *position < at + size; ++position) {
                const Position target = locate(load<Position>(&plain[*position]).offset);
                store(&plain[*position], Position{file_offset + target.block, target.offset});
            }
            append_block(*granule.stretches[i].compressor, view(plain).substr(at, size), stored);
            if (content != nullptr)
                content->add(view(stored).substr(block_offsets.back()), view(plain).substr(at, size));
        }
    }
    std::vector<Position> marks(granule.stream_begins.size());
    if (!block_begins.empty())
        std::ranges::transform(granule.stream_begins, marks.begin(), locate);
    plain.swap(stored);
    return marks;
}

struct CompactOutputStream final : Stream {
    CompactOutputStream(CompactGranule& target, std::string listed_name, Compressor codec)
        : granule(target), name(std::move(listed_name)),
          compressor(std::make_shared<const Compressor>(std::move(codec))) {}

    ByteReader& in() override { throw std::logic_error("a stream that is being written cannot be read"); }

    Bytes& out() override {
        if (!std::exchange(is_listed, true)) {
            granule.streams.push_back(name);
            granule.stream_begins.push_back(granule.plain.size());
        }
        if (!granule.stretches.empty() && granule.stretches.back().begin == granule.plain.size())
            granule.stretches.pop_back();
        if (granule.stretches.empty() || *granule.stretches.back().compressor != *compressor)
            granule.stretches.push_back({granule.plain.size(), compressor});
        return granule.plain;
    }

    Position position() override { return {0, out().size()}; }

    void put_position(Position earlier) override {
        granule.positions.push_back(out().size());
        put(granule.plain, earlier);
    }

    CompactGranule& granule;
    std::string name;
    std::shared_ptr<const Compressor> compressor;
    bool is_listed = false;
};

class CompactColumnWriter final : public ColumnWriter, private Streams {
public:
    CompactColumnWriter(PartWriterState& part, size_t column, DynamicStructures* source_structures)
        : part_(part), position_(column), column_(part.columns[column]), rows_(column_.type) {
        compact = true;
        structures = source_structures;
        settings = &part.files.layout().dynamic;
        // A granule of no rows lists the streams, which even an empty part needs.
        split_ = serialize_rows()->split_type(column_.type);
        part_.substreams[position_] = granule_.streams;
    }

    [[nodiscard]] TypePtr split_type() const override { return split_; }

    void start_granule() override { finish(); }

    void write(const Column& column, size_t begin, size_t end) override {
        rows_like(column).append(column, begin, end);
    }

    void write_rows(const Column& column, std::span<const uint32_t> rows) override {
        rows_like(column).append_rows(column, rows);
    }

    void finish() override {
        if (rows_.size() == 0)
            return;
        count_defaults(rows_, 0, rows_.size(), column_.form);
        serialize_rows();
        if (granule_.streams != part_.substreams[position_])
            throw std::logic_error("the streams of column " + column_.name + " differ between granules");
        part_.pieces[position_].push_back(take_piece());
        is_first_granule = false;
        rows_.clear();
    }

private:
    Stream& get(const StreamName& name) override {
        const std::string listed = name.is_prefix ? name.name + "_prefix" : name.name;
        if (const auto known = streams_.find(listed); known != streams_.end())
            return known->second;
        const Compressor compressor(column_.codec, part_.files.layout().default_codec, name.value_type.get());
        return streams_.try_emplace(listed, granule_, listed, compressor).first->second;
    }

    [[nodiscard]] bool has(const StreamName& name) const override { return streams_.contains(name.name); }

    Column& rows_like(const Column& column) {
        if (column.type == split_ && rows_.type != split_)
            rows_ = Column(split_);
        return rows_;
    }

    SerializationPtr serialize_rows() {
        granule_ = {};
        for (auto& [name, stream] : streams_)
            stream.is_listed = false;
        SerializationPtr serialization =
            make_serialization(column_.type, part_.path_of(position_), *this, &column_.form);
        serialization->write_prefix();
        serialization->write(rows_, 0, rows_.size());
        return serialization;
    }

    CompactPiece take_piece() {
        CompactPiece piece;
        Bytes bytes = std::move(granule_.plain);
        granule_.streams = {};
        const bool may_wait = (part_.waiting_plain_bytes += bytes.size()) <= most_waiting_plain_bytes;
        if (granule_.positions.empty() && !may_wait)
            piece.marks = compress_granule(granule_, column_.blocks.max, 0, nullptr, bytes);
        else
            piece.compress = std::bind_front(compress_granule, std::exchange(granule_, {}), column_.blocks.max);
        piece.blocks = part_.compact_blocks.add(view(bytes));
        return piece;
    }

    PartWriterState& part_;
    size_t position_;
    OutputColumn& column_;
    Column rows_;
    CompactGranule granule_;
    TypePtr split_;
    std::map<std::string, CompactOutputStream> streams_;
};

} // namespace

std::unique_ptr<ColumnWriter> open_compact_writer(PartWriterState& part, size_t column, DynamicStructures* structures) {
    return std::make_unique<CompactColumnWriter>(part, column, structures);
}

void assemble_compact(PartWriterState& part, std::span<const uint64_t> granule_starts) {
    const bool marks_substreams = part.files.layout().marks.version == 4;
    const size_t granules = granule_starts.size() - 1;
    BlockFile data(part.files.directory() + "/data.bin");
    CompactContent content;
    Bytes records;
    Bytes blocks;
    for (size_t granule = 0; granule < granules; ++granule) {
        for (const std::vector<CompactPiece>& pieces : part.pieces) {
            const CompactPiece& piece = pieces[granule];
            part.compact_blocks.read(piece.blocks, blocks);
            if (!piece.compress)
                content.add_blocks(view(blocks));
            const std::vector<Position> marks =
                piece.compress ? piece.compress(data.size(), &content, blocks) : piece.marks;
            for (const Position mark : std::span(marks).first(marks_substreams ? marks.size() : 1))
                put(records, Position{data.size() + mark.block, mark.offset});
            data.add_next(view(blocks));
        }
        put(records, granule_starts[granule + 1] - granule_starts[granule]);
    }
    if (granules != 0) {
        for (size_t slots = records.size() / granules / sizeof(Position); slots != 0; --slots)
            put(records, Position{data.size(), 0});
        put(records, uint64_t{0});
    }
    data.close();
    FileChecksum file{.name = "data.bin", .size = data.size(), .hash = data.hash(), .is_compressed = true};
    content.describe(file);
    part.files.list(std::move(file));
    part.files.add_marks("data", view(records));
}

} // namespace parts
