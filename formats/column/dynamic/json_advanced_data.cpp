#include "formats/base/position.h"
#include "formats/column/distribute.h"
#include "formats/column/dynamic/json_shared_data.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/types/binary_type.h"

#include <algorithm>

// The advanced kind of shared JSON data comes in pieces of rows. For a piece, each bucket has:
//
// | stream                    | content                                                                  |
// |---------------------------|--------------------------------------------------------------------------|
// | structure                 | the number of rows, the paths, then where the three marked streams go on |
// | data (marked)             | each path as a Dynamic column of its own, laid out as in a compact part  |
// | paths_marks (marked)      | where each path starts in data                                           |
// | substreams                | the names of each path's streams                                         |
// | substreams_marks          | where each of those starts in data                                       |
// | paths_substreams_metadata | (marked) where each path starts in the two streams above                 |
//
// These serve queries for one path. Whole rows come from a copy, which refers to the buckets' paths by their numbers.
//
// Must agree with ClickHouse's SerializationObjectSharedData.

namespace parts {
namespace {

/// Every piece repeats its paths, so rows wait for the end of their granule, or until they take this much.
constexpr uint64_t max_waiting_bytes = 4 << 20;
constexpr uint64_t max_piece_rows = uint64_t{1} << 30;

class EmbeddedReading final : public EmbeddedStreams {
public:
    explicit EmbeddedReading(Stream& data) : data_(data) {}
    Stream& get(const StreamName& /*name*/) override { return data_; }

private:
    Stream& data_;
};

/// The streams of one path, with the positions at which they start.
using PathStreams = std::vector<std::pair<std::string, Position>>;

class EmbeddedWriting final : public EmbeddedStreams {
public:
    EmbeddedWriting(Stream& data, PathStreams& listed) : data_(data), listed_(listed) {
        static const DynamicSettings newest{.forms = {.variant_pieces = true,
                                                      .dynamic = Generation::v3,
                                                      .json = Generation::v3,
                                                      .shared_kind = SharedKind::map}};
        settings = &newest;
    }

    Stream& get(const StreamName& name) override {
        const std::string listed = name.is_prefix ? name.name + "_prefix" : name.name;
        return streams_.try_emplace(listed, *this, listed).first->second;
    }

private:
    struct Substream final : Stream {
        Substream(EmbeddedWriting& all, std::string listed_name) : owner(all), name(std::move(listed_name)) {}

        ByteReader& in() override { return owner.data_.in(); }
        Bytes& out() override {
            if (!std::exchange(is_listed, true))
                owner.listed_.emplace_back(name, owner.data_.position());
            return owner.data_.out();
        }

        EmbeddedWriting& owner;
        std::string name;
        bool is_listed = false;
    };

    Stream& data_;
    PathStreams& listed_;
    std::map<std::string, Substream> streams_;
};

/// The rows of a piece, by path.
struct PathsOfPiece {
    PathsOfPiece(const Column& shared, size_t buckets) {
        const Column& stored = shared.children[0].children[0];
        std::vector<uint32_t> path_of_key(stored.children[0].size(), UINT32_MAX);
        for (const uint32_t key : stored.values<uint32_t>()) {
            if (path_of_key[key] == UINT32_MAX)
                path_of_key[key] = names.insert(stored.children[0].bytes_at(key));
            numbers.push_back(path_of_key[key]);
        }
        listed = entry_range(0, names.size());
        std::ranges::sort(listed, {}, [&](uint32_t path) { return names[path]; });
        listed = distribute(listed, buckets, bucket_ends,
                            [&](uint32_t path) { return bucket_of_path(names[path], buckets); });
        std::vector<uint32_t> number_of_path(listed.size());
        for (uint32_t number = 0; number < listed.size(); ++number)
            number_of_path[listed[number]] = number;
        for (uint32_t& number : numbers)
            number = number_of_path[number];
        entries = distribute(entry_range(0, numbers.size()), listed.size(), entry_ends,
                             [&](uint32_t entry) { return numbers[entry]; });
        rows.resize(numbers.size());
        for (uint32_t row = 0; row < shared.size(); ++row)
            std::fill(rows.begin() + shared.offsets[row], rows.begin() + shared.offsets[row + 1], row);
    }

    [[nodiscard]] std::span<const uint32_t> entries_of(size_t number) const {
        return std::span(entries).first(entry_ends[number]).subspan(number == 0 ? 0 : entry_ends[number - 1]);
    }

    DistinctKeys names;
    Buffer<uint32_t> listed; ///< The names by bucket, and ascending in each. A path's number is its place here.
    Buffer<uint32_t> bucket_ends;
    Buffer<uint32_t> numbers; ///< Of each entry's path.
    Buffer<uint32_t> rows;    ///< Of each entry.
    Buffer<uint32_t> entries; ///< By number, up to each of `entry_ends`.
    Buffer<uint32_t> entry_ends;
};

RowCounts count_types(const Column& values, std::span<const uint32_t> entries) {
    RowCounts counts;
    std::string_view encoding;
    uint64_t* count = nullptr;
    for (const uint32_t entry : entries) {
        if (const std::string_view value = values.bytes_at(entry); count == nullptr || !value.starts_with(encoding)) {
            ByteReader in(value);
            encoding = consumed_by(in, [&] { count = &counts[read_binary_type(in)->name]; });
        }
        ++*count;
    }
    counts.erase("Nothing");
    return counts;
}

class AdvancedSharedData final : public JsonSharedData {
public:
    AdvancedSharedData(size_t buckets, TypePtr dynamic, StreamPath path, Streams& streams)
        : dynamic_(std::move(dynamic)), path_(std::move(path)), streams_(streams), sizes_(stream(path_, ".copy.sizes")),
          numbers_(stream(path_, ".copy.paths_indexes")), values_(stream(path_, ".copy.values")) {
        for (size_t i = 0; i < buckets; ++i) {
            const StreamPath bucket = path_.bucket(i);
            buckets_.push_back({stream(bucket, streams.compact ? ".structure_prefix" : ".structure"),
                                stream(bucket, ".data"), stream(bucket, ".paths_marks"), stream(bucket, ".substreams"),
                                stream(bucket, ".substreams_marks"), stream(bucket, ".paths_substreams_metadata"),
                                stream(bucket, streams.compact ? ".structure_suffix" : ".structure")});
        }
    }

    [[nodiscard]] bool is_empty() const override { return streams_.is_empty(path_.name(".copy.values")); }

    void read(size_t rows, JsonEntries& out) override {
        // A granule of a compact part has exactly one piece, even for no rows.
        if (streams_.compact) {
            start_piece();
            if (left_in_piece_ != rows)
                throw Error::damaged("the shared data of a JSON column has the wrong number of rows");
        }
        for (size_t done = 0; done < rows;) {
            while (left_in_piece_ == 0)
                start_piece();
            const size_t count = std::min<uint64_t>(rows - done, left_in_piece_);
            read_copy(done, count, out);
            left_in_piece_ -= count;
            done += count;
        }
    }

    void write_prefix() override {
        if (!streams_.compact)
            streams_.at_granule_end.emplace_back([this] { write_suffix(); });
    }

    void write(const Column& shared, size_t begin, size_t end) override {
        waiting_.append(shared, begin, end);
        if (streams_.compact || memory_size(waiting_) > max_waiting_bytes)
            write_piece();
    }

    void write_suffix() override {
        if (waiting_.size() != 0)
            write_piece();
    }

private:
    struct Bucket {
        Stream& structure;
        Stream& data;
        Stream& paths_marks;
        Stream& substreams;
        Stream& substreams_marks;
        Stream& metadata;
        Stream& structure_end;
    };

    Stream& stream(const StreamPath& path, std::string_view suffix) { return streams_.get(path.name(suffix)); }

    [[nodiscard]] StreamPath embedded_path() const {
        StreamPath path{.versions = path_.versions};
        path.versions.escape_variant_names = false;
        return path;
    }

    void read_copy(size_t first_row, size_t rows, JsonEntries& out) {
        Buffer<uint64_t> offsets;
        offsets.push_back(0);
        const uint64_t items = read_lengths(sizes_.in(), rows, offsets);
        Buffer<uint32_t> listed;
        read_list_indexes(numbers_.in(), items, piece_paths_.size(), listed);
        std::vector<uint32_t> numbers(piece_paths_.size(), UINT32_MAX);
        for (size_t row = 0; row < rows; ++row) {
            for (uint64_t item = offsets[row]; item < offsets[row + 1]; ++item) {
                uint32_t& number = numbers[listed[item]];
                if (number == UINT32_MAX)
                    number = out.number(piece_paths_.bytes_at(listed[item]));
                out.add(first_row + row, number);
            }
        }
        read_prefixed_strings(values_.in(), items, out.values());
    }

    void start_piece() {
        piece_paths_.clear();
        for (const Bucket& bucket : buckets_) {
            ByteReader& in = bucket.structure.in();
            const uint64_t rows = in.read_varint();
            if (&bucket != buckets_.data() && rows != left_in_piece_)
                throw in.damaged("the buckets of a JSON column differ in length");
            left_in_piece_ = rows;
            const uint64_t paths = in.read_varint();
            read_prefixed_strings(in, paths, piece_paths_);
            if (streams_.compact)
                skip_path_streams(bucket, paths);
            in.skip(3, sizeof(Position));
        }
    }

    /// In a compact part, the streams that serve reads of one path lie in the way, and only decoding finds their end.
    void skip_path_streams(const Bucket& bucket, size_t paths) {
        const DynamicLevel level;
        ByteReader& in = bucket.data.in();
        if (left_in_piece_ > max_piece_rows)
            throw in.damaged("the shared data of a JSON column has an impossible number of rows");
        EmbeddedReading embedded(bucket.data);
        for (size_t i = 0; i < paths; ++i) {
            DynamicSerialization values(dynamic_, embedded_path(), embedded);
            values.read_prefix();
            values.load(left_in_piece_);
        }
        in.skip(paths, sizeof(Position));
        uint64_t substreams = 0;
        for (size_t i = 0; i < paths; ++i)
            for (uint64_t left = in.read_varint(); left > 0; --left, ++substreams)
                in.skip(in.read_varint());
        in.skip(substreams + 2 * paths, sizeof(Position));
    }

    void write_piece() {
        const PathsOfPiece paths(waiting_, buckets_.size());
        for (size_t i = 0, first = 0; i < buckets_.size(); first = paths.bucket_ends[i++])
            write_bucket(buckets_[i], paths, first, paths.bucket_ends[i]);
        write_lengths(waiting_.offsets, sizes_.out());
        write_list_indexes(paths.numbers, paths.listed.size(), numbers_.out());
        write_prefixed_strings(waiting_.children[0].children[1], 0, paths.numbers.size(), values_.out());
        waiting_.clear();
    }

    /// Writes the paths with the numbers [first, last), one stream after another, as a compact part needs it.
    void write_bucket(const Bucket& bucket, const PathsOfPiece& paths, size_t first, size_t last) {
        Bytes& structure = bucket.structure.out();
        put_varint(structure, waiting_.size());
        put_varint(structure, last - first);
        for (size_t number = first; number < last; ++number)
            put_string(structure, paths.names[paths.listed[number]]);

        const Position data_start = bucket.data.position();
        std::vector<PathStreams> written;
        for (size_t number = first; number < last; ++number)
            written.push_back(write_path(bucket.data, paths, number));

        const Position marks_start = bucket.paths_marks.position();
        for (const PathStreams& substreams : written)
            bucket.paths_marks.put_position(substreams.front().second);

        std::vector<Position> metadata(2 * written.size());
        bucket.substreams.out();
        for (size_t i = 0; i < written.size(); ++i) {
            metadata[2 * i] = bucket.substreams.position();
            Bytes& names = bucket.substreams.out();
            put_varint(names, written[i].size());
            for (const auto& [name, start] : written[i])
                put_string(names, name);
        }
        bucket.substreams_marks.out();
        for (size_t i = 0; i < written.size(); ++i) {
            metadata[2 * i + 1] = bucket.substreams_marks.position();
            for (const auto& [name, start] : written[i])
                bucket.substreams_marks.put_position(start);
        }

        const Position metadata_start = bucket.metadata.position();
        for (const Position start : metadata)
            bucket.metadata.put_position(start);
        for (const Position start : {data_start, marks_start, metadata_start})
            bucket.structure_end.put_position(start);
    }

    PathStreams write_path(Stream& data, const PathsOfPiece& paths, size_t number) {
        const Column& values = waiting_.children[0].children[1];
        DynamicStructures types;
        types.add_counts(".dynamic_structure", count_types(values, paths.entries_of(number)));
        PathStreams substreams;
        EmbeddedWriting embedded(data, substreams);
        embedded.structures = &types;
        DynamicSerialization serialization(dynamic_, embedded_path(), embedded);
        serialization.write_prefix();

        Column column(serialization.split_type(dynamic_));
        column.children[0].data.reserve(waiting_.size());
        for (const uint32_t entry : paths.entries_of(number))
            set_split_dynamic(paths.rows[entry], values.bytes_at(entry), column);
        column.append_defaults(waiting_.size() - column.size());
        fill_absent_paths(column);
        serialization.write(column, 0, column.size());
        return substreams;
    }

    TypePtr dynamic_;
    StreamPath path_;
    Streams& streams_;
    Stream& sizes_;
    Stream& numbers_;
    Stream& values_;
    std::vector<Bucket> buckets_;

    uint64_t left_in_piece_ = 0;
    Column piece_paths_{simple_type(TypeId::String)};

    Column waiting_{shared_data_type()};
};

} // namespace

std::unique_ptr<JsonSharedData> make_advanced_shared_data(size_t buckets, TypePtr dynamic, const StreamPath& path,
                                                          Streams& streams) {
    return std::make_unique<AdvancedSharedData>(buckets, std::move(dynamic), path, streams);
}

} // namespace parts
