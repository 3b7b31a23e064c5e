#include "formats/column/json_shared_data.h"

#include "formats/base/hash.h"
#include "formats/column/serializations.h"
#include "formats/column/variant_streams.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t stored_position_bytes = 16;

const TypePtr& shared_data_type() {
    static const TypePtr type =
        array_type(tuple_type({simple_type(TypeId::String), simple_type(TypeId::String)}, {"paths", "values"}));
    return type;
}

} // namespace

JsonSharedData::JsonSharedData(Kind kind, size_t buckets, const StreamPath& path, Streams& streams)
    : kind_(kind), buckets_(buckets), path_(path.nested().child(".object_shared_data")), streams_(streams),
      columns_(kind == bucketed ? buckets : 1, Column(shared_data_type())) {
    for (size_t bucket = 0; bucket < columns_.size() && kind != advanced; ++bucket) {
        StreamPath map_path = path_.child(kind == map ? "" : "." + std::to_string(bucket));
        map_path.versions = {};
        maps_.push_back(make_serialization(shared_data_type(), map_path, streams));
    }
}

void JsonSharedData::load(size_t rows) {
    for (Column& column : columns_)
        column.clear();
    if (kind_ == advanced)
        load_advanced(rows);
    for (size_t bucket = 0; bucket < maps_.size(); ++bucket)
        maps_[bucket]->read(rows, columns_[bucket]);
}

void JsonSharedData::entries_of(size_t row, std::vector<Entry>& entries) const {
    entries.clear();
    for (const Column& column : columns_) {
        const std::vector<Column>& paths_and_values = column.children[0].children;
        for (size_t item = column.offsets[row]; item < column.offsets[row + 1]; ++item) {
            entries.emplace_back(paths_and_values[0].bytes_at(item), paths_and_values[1].bytes_at(item));
            verify_dynamic_value(entries.back().second);
        }
    }
    if (!std::ranges::is_sorted(entries))
        std::ranges::sort(entries);
}

void JsonSharedData::load_advanced(size_t rows) {
    // A granule of a compact part has exactly one piece, even for no rows.
    if (streams_.compact) {
        start_piece();
        if (left_in_piece_ != rows)
            throw Error::damaged("the shared data of a JSON column has the wrong number of rows");
    }
    Column& column = columns_[0];
    Buffer<uint32_t> indexes;
    while (rows != 0) {
        while (left_in_piece_ == 0)
            start_piece();
        const size_t count = std::min<uint64_t>(rows, left_in_piece_);
        const uint64_t items = read_lengths(streams_.get(path_.name(".copy.sizes")).in(), count, column.offsets);
        indexes.clear();
        read_list_indexes(streams_.get(path_.name(".copy.paths_indexes")).in(), items, piece_paths_.size(), indexes);
        for (const uint32_t index : indexes)
            column.children[0].children[0].push_bytes(piece_paths_[index]);
        read_prefixed_strings(streams_.get(path_.name(".copy.values")).in(), items, column.children[0].children[1]);
        left_in_piece_ -= count;
        rows -= count;
    }
}

void JsonSharedData::start_piece() {
    piece_paths_.clear();
    for (size_t bucket = 0; bucket < buckets_; ++bucket) {
        ByteReader& in = streams_.get(path_.name("." + std::to_string(bucket) + ".structure")).in();
        const uint64_t rows = in.read_varint();
        if (bucket != 0 && rows != left_in_piece_)
            throw in.damaged("the buckets of a JSON column differ in length");
        left_in_piece_ = rows;
        const uint64_t paths = in.read_varint();
        for (uint64_t i = 0; i < paths; ++i)
            piece_paths_.push_back(in.read_string());
        if (streams_.compact)
            skip_path_streams(in, paths);
        in.skip(3, stored_position_bytes);
    }
}

/// In a compact part, the streams that serve reads of one path lie in the way, and only decoding finds their end.
void JsonSharedData::skip_path_streams(ByteReader& in, size_t paths) {
    const DynamicLevel level;
    constexpr uint64_t max_piece_rows = uint64_t{1} << 30;
    if (left_in_piece_ > max_piece_rows)
        throw in.damaged("the shared data of a JSON column has an impossible number of rows");
    EmbeddedStreams embedded(streams_.get(path_.name(".data")));
    for (size_t i = 0; i < paths; ++i) {
        DynamicStreams values(0, path_, embedded);
        values.read_prefix();
        values.load(left_in_piece_);
    }
    in.skip(paths, stored_position_bytes);
    uint64_t substreams = 0;
    for (size_t i = 0; i < paths; ++i)
        for (uint64_t left = in.read_varint(); left > 0; --left, ++substreams)
            in.skip(in.read_varint());
    in.skip(substreams + 2 * paths, stored_position_bytes);
}

void JsonSharedData::add(std::string_view path, std::string_view value) {
    Column& entries = columns_[columns_.size() == 1 ? 0 : sip_hash64(path) % columns_.size()].children[0];
    entries.children[0].push_bytes(path);
    entries.children[1].push_bytes(value);
}

void JsonSharedData::end_row() {
    for (Column& column : columns_)
        column.offsets.push_back(column.children[0].children[0].offsets.size() - 1);
}

void JsonSharedData::flush() {
    for (size_t bucket = 0; bucket < maps_.size(); ++bucket) {
        maps_[bucket]->write(columns_[bucket], 0, columns_[bucket].size());
        columns_[bucket].clear();
    }
}

} // namespace parts
