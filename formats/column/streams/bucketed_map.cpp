#include "formats/base/hash.h"
#include "formats/column/distribute.h"
#include "formats/column/dynamic/variant_streams.h"
#include "formats/column/streams/unknown_version.h"

#include <cmath>

// Must agree with ClickHouse's SerializationMap.

namespace parts {
namespace {

constexpr uint64_t max_map_buckets = 65536;

/// Whether it is certain how ClickHouse hashes such a key. A wrong bucket would hide the key from queries.
bool has_known_hash(const Type& key) {
    if (key.id == TypeId::LowCardinality)
        return has_known_hash(*key.inner());
    return key.id == TypeId::String ||
           (key.layout == Layout::fixed && !key.is_float() && key.id != TypeId::Nothing && key.id != TypeId::Tuple);
}

/// The bucket of each of the keys [begin, end).
Buffer<uint32_t> buckets_of_keys(const Column& keys, size_t begin, size_t end, size_t buckets) {
    const bool is_dictionary = keys.type->layout == Layout::dictionary;
    const Column& plain = is_dictionary ? keys.children[0] : keys;
    DistinctKeys distinct;
    std::vector<uint32_t> bucket_of_distinct;
    Buffer<uint32_t> result;
    Bytes hashed;
    for (size_t item = begin; item < end; ++item) {
        const std::string_view key = plain.bytes_at(is_dictionary ? keys.values<uint32_t>()[item] : item);
        const uint32_t number = distinct.insert(key);
        if (number == bucket_of_distinct.size()) {
            // A String is hashed as ClickHouse once kept it in memory, with a final zero.
            const bool is_string = plain.type->id == TypeId::String;
            hashed.clear();
            if (is_string)
                put<uint64_t>(hashed, key.size() + 1);
            put_bytes(hashed, key);
            hashed.append_zeros(is_string ? 1 : 0);
            bucket_of_distinct.push_back(static_cast<uint32_t>(sip_hash64(view(hashed)) % buckets));
        }
        result.push_back(bucket_of_distinct[number]);
    }
    return result;
}

/// A Map whose entries are dealt into buckets by the hash of their keys.
class BucketedMapSerialization final : public Serialization {
public:
    BucketedMapSerialization(const Type& type, StreamPath path, Streams& streams)
        : entries_type_(array_type(type.inner())), path_(std::move(path)), streams_(streams) {}

    void read_prefix() override {
        ByteReader& in = streams_.get(path_.name(".buckets_info")).in();
        if (const auto version = in.read<uint8_t>(); version != 0)
            throw unknown_version(version, "the bucketed Map");
        const auto count = in.read<uint64_t>();
        if (count == 0 || count > max_map_buckets)
            throw in.damaged("a Map has an impossible number of buckets");
        if (in.read<uint8_t>() != 0)
            read_statistics(in);
        while (buckets_.size() < count)
            add_bucket().read_prefix();
        if (const StreamName order = path_.name(".bucket_indexes"); count > 1 && streams_.has(order))
            order_ = &streams_.get(order);
        if (count > 1 && streams_.structures != nullptr)
            streams_.structures->add_forms({.map_order = order_ != nullptr});
    }

    void read(size_t rows, Column& out) override {
        if (buckets_.size() == 1)
            return buckets_[0]->read(rows, out);
        // Bucket b's part of a row is row b * rows + row of this column.
        Column dealt(out.type);
        for (const SerializationPtr& bucket : buckets_)
            bucket->read(rows, dealt);
        if (dealt.offsets.back() > UINT32_MAX)
            throw Error::refused("a batch of a Map column has more than 2^32 entries");
        Buffer<uint32_t> entries;
        const uint64_t start = out.offsets.back();
        for (size_t row = 0; row < rows; ++row) {
            list_entries(dealt.offsets, row, rows, entries);
            out.offsets.push_back(start + entries.size());
        }
        out.children[0].append_rows(dealt.children[0], entries);
    }

    void write_prefix() override {
        const MapSizes sizes = streams_.structures != nullptr ? streams_.structures->maps(path_.place) : MapSizes{};
        // A server that does not know .bucket_indexes misreads it, and without it one that does loses the order of the
        // entries. Unless a source shows which it is, there is one bucket, which needs none.
        const std::optional<bool> records_order = written_forms(streams_).map_order;
        const bool can_deal = records_order.has_value() && has_known_hash(*entries_type_->inner()->children[0]);
        const uint64_t count = can_deal ? settings_of(streams_).map_buckets(sizes) : 1;
        Bytes& out = streams_.get(path_.name(".buckets_info")).out();
        put<uint8_t>(out, 0);
        put(out, count);
        const bool has_statistics = sizes.maps != 0 && streams_.is_first_granule;
        put(out, has_statistics);
        if (has_statistics) {
            put(out, sizes.mean());
            put(out, sizes.maps);
        }
        while (buckets_.size() < count)
            add_bucket().write_prefix();
        if (count > 1 && records_order == true)
            order_ = &streams_.get(path_.name(".bucket_indexes"));
    }

    [[nodiscard]] TypePtr split_type(const TypePtr& type) const override { return buckets_[0]->split_type(type); }

    void write(const Column& column, size_t begin, size_t end) override {
        if (buckets_.size() == 1)
            return buckets_[0]->write(column, begin, end);
        const uint64_t first_item = column.offsets[begin];
        const Buffer<uint32_t> chosen =
            buckets_of_keys(column.children[0].children[0], first_item, column.offsets[end], buckets_.size());
        Buffer<uint32_t> ends;
        const Buffer<uint32_t> order = distribute(entry_range(first_item, column.offsets[end]), buckets_.size(), ends,
                                                  [&](uint32_t item) { return chosen[item - first_item]; });
        Column dealt(column.type);
        dealt.children[0].append_rows(column.children[0], order);
        for (size_t i = 0, first = 0; i < buckets_.size(); first = ends[i++]) {
            dealt.offsets = offsets_among(std::span(order).subspan(first, ends[i] - first), column.offsets, begin, end);
            for (uint64_t& offset : dealt.offsets)
                offset += first;
            buckets_[i]->write(dealt, 0, end - begin);
        }
        if (order_ != nullptr)
            write_list_indexes(chosen, buckets_.size(), order_->out());
    }

    void write_suffix() override {
        for (const SerializationPtr& bucket : buckets_)
            bucket->write_suffix();
    }

private:
    void read_statistics(ByteReader& in) {
        const auto mean = in.read<double>();
        const auto maps = in.read<uint64_t>();
        const double entries = std::round(mean * static_cast<double>(maps));
        if (streams_.structures != nullptr && entries >= 0 && entries < 0x1p63)
            streams_.structures->add_maps(path_.place, {maps, static_cast<uint64_t>(entries)});
    }

    Serialization& add_bucket() {
        const StreamPath bucket = path_.bucket(buckets_.size());
        return *buckets_.emplace_back(make_serialization(entries_type_, bucket, streams_));
    }

    /// Appends a row's entries in their first order where the part records it, and otherwise bucket by bucket.
    void list_entries(const Buffer<uint64_t>& offsets, size_t row, size_t rows, Buffer<uint32_t>& entries) {
        const size_t first = entries.size();
        next_.clear();
        for (size_t dealt_row = row; dealt_row < buckets_.size() * rows; dealt_row += rows) {
            next_.push_back(offsets[dealt_row]);
            for (uint64_t entry = offsets[dealt_row]; entry < offsets[dealt_row + 1]; ++entry)
                entries.push_back(static_cast<uint32_t>(entry));
        }
        if (order_ == nullptr)
            return;
        const size_t count = entries.size() - first;
        entries.resize(first);
        read_list_indexes(order_->in(), count, buckets_.size(), entries);
        for (uint32_t& entry : std::span(entries).subspan(first)) {
            const size_t bucket = entry;
            if (next_[bucket] == offsets[bucket * rows + row + 1])
                throw order_->in().damaged("the order of a Map's entries does not match its buckets");
            entry = static_cast<uint32_t>(next_[bucket]++);
        }
    }

    TypePtr entries_type_;
    StreamPath path_;
    Streams& streams_;
    std::vector<SerializationPtr> buckets_;
    Stream* order_ = nullptr;
    std::vector<uint64_t> next_;
};

} // namespace

SerializationPtr make_bucketed_map_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<BucketedMapSerialization>(*type, path, streams);
}

} // namespace parts
