#include "formats/column/unknown_version.h"
#include "formats/column/variant_streams.h"

namespace parts {
namespace {

constexpr uint64_t max_map_buckets = 65536;

/// A Map whose entries are dealt into buckets by the hash of their keys. It reads any number of buckets and writes one,
/// which keeps the order of the entries and is valid for every type of key.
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
            in.skip(sizeof(double) + sizeof(uint64_t));
        while (buckets_.size() < count)
            add_bucket().read_prefix();
        if (const StreamName order = path_.name(".bucket_indexes"); count > 1 && streams_.has(order))
            order_ = &streams_.get(order);
    }

    void read(size_t rows, Column& out) override {
        if (buckets_.size() == 1)
            return buckets_[0]->read(rows, out);
        // Bucket b's part of a row is row b * rows + row of this column.
        Column dealt(entries_type_);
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
        Bytes& out = streams_.get(path_.name(".buckets_info")).out();
        put<uint8_t>(out, 0);
        put<uint64_t>(out, 1);
        put(out, false);
        add_bucket().write_prefix();
    }
    void write(const Column& column, size_t begin, size_t end) override { buckets_[0]->write(column, begin, end); }
    void write_suffix() override { buckets_[0]->write_suffix(); }

private:
    Serialization& add_bucket() {
        const StreamPath bucket = path_.child("." + std::to_string(buckets_.size()));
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
