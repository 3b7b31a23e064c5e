#include "formats/column/dynamic/json_shared_data.h"

#include "formats/base/hash.h"
#include "formats/column/distribute.h"
#include "formats/column/streams/serializations.h"

#include <algorithm>

// Must agree with ClickHouse's SerializationObjectSharedData.

namespace parts {
namespace {

/// For each bucket, an Array(Tuple(paths String, values String)) whose strings have no stream of sizes.
class SharedMaps final : public JsonSharedData {
public:
    SharedMaps(std::optional<size_t> buckets, const StreamPath& path, Streams& streams) {
        const TypePtr string = simple_type(TypeId::String);
        for (size_t i = 0; i < buckets.value_or(1); ++i) {
            const StreamPath map = buckets ? path.bucket(i) : path;
            const StreamName values = map.name("%2Evalues", string);
            buckets_.push_back({&streams.get(map.name(".size" + std::to_string(path.array_depth))),
                                &streams.get(map.name("%2Epaths", string)), &streams.get(values)});
            is_empty_ = is_empty_ && streams.is_empty(values);
        }
    }

    [[nodiscard]] bool is_empty() const override { return is_empty_; }

    void read(size_t rows, JsonEntries& out) override {
        Buffer<uint64_t> offsets;
        Bytes straddling;
        for (const Bucket& bucket : buckets_) {
            offsets.clear();
            offsets.push_back(0);
            const uint64_t items = read_lengths(bucket.sizes->in(), rows, offsets);
            ByteReader& in = bucket.paths->in();
            for (size_t row = 0; row < rows && items != 0; ++row)
                for (uint64_t item = offsets[row]; item < offsets[row + 1]; ++item)
                    out.add(row, out.number(read_path(in, straddling)));
            read_prefixed_strings(bucket.values->in(), items, out.values());
        }
    }

    void write(const Column& shared, size_t begin, size_t end) override {
        const Column& paths = shared.children[0].children[0];
        const std::span<const uint32_t> keys = paths.values<uint32_t>();
        std::vector<size_t> bucket_of_key(paths.children[0].size(), SIZE_MAX);
        Buffer<uint32_t> ends;
        const Buffer<uint32_t> dealt = distribute(
            entry_range(shared.offsets[begin], shared.offsets[end]), buckets_.size(), ends, [&](uint32_t item) {
                size_t& bucket = bucket_of_key[keys[item]];
                if (bucket == SIZE_MAX)
                    bucket = bucket_of_path(paths.children[0].bytes_at(keys[item]), buckets_.size());
                return bucket;
            });
        for (size_t i = 0, first = 0; i < buckets_.size(); first = ends[i++]) {
            const auto items = std::span(dealt).subspan(first, ends[i] - first);
            write_lengths(offsets_among(items, shared.offsets, begin, end), buckets_[i].sizes->out());
            Bytes& names = buckets_[i].paths->out();
            for (const uint32_t item : items)
                put_string(names, paths.children[0].bytes_at(keys[item]));
            Bytes& values = buckets_[i].values->out();
            for (const uint32_t item : items)
                put_string(values, shared.children[0].children[1].bytes_at(item));
        }
    }

private:
    struct Bucket {
        Stream* sizes;
        Stream* paths;
        Stream* values;
    };

    /// The result lasts until the next read.
    static std::string_view read_path(ByteReader& in, Bytes& straddling) {
        const uint64_t length = in.read_varint();
        if (length <= in.buffered().size())
            return consumed_by(in, [&] { in.advance(length); });
        straddling.clear();
        in.read_into(straddling, length);
        return view(straddling);
    }

    std::vector<Bucket> buckets_;
    bool is_empty_ = true;
};

} // namespace

size_t bucket_of_path(std::string_view path, size_t buckets) {
    return buckets == 1 ? 0 : sip_hash64(path) % buckets;
}

std::unique_ptr<JsonSharedData> make_shared_maps(std::optional<size_t> buckets, const StreamPath& path,
                                                 Streams& streams) {
    return std::make_unique<SharedMaps>(buckets, path, streams);
}

} // namespace parts
