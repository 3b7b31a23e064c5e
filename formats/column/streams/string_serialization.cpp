#include "formats/column/gather.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/streams/sparse.h"

#include <algorithm>

// Must agree with ClickHouse's SerializationString.

namespace parts {
namespace {

/// Strings this short have a one-byte length and are moved as one fixed-size piece.
constexpr size_t short_string = 32;
static_assert(2 * short_string <= buffer_padding);

class PrefixedStrings final : public Serialization {
public:
    explicit PrefixedStrings(Stream& stream) : stream_(stream) {}

    void read(size_t rows, Column& out) override { read_prefixed_strings(stream_.in(), rows, out); }

    void write(const Column& column, size_t begin, size_t end) override {
        write_prefixed_strings(column, begin, end, stream_.out());
        stream_.note_strings(column.offsets_of(begin, end), true);
    }

private:
    Stream& stream_;
};

class StringsWithSizes final : public Serialization {
public:
    StringsWithSizes(Stream& sizes, Stream& bytes) : sizes_(sizes), bytes_(bytes) {}

    void read(size_t rows, Column& out) override {
        const uint64_t total = read_lengths(sizes_.in(), rows, out.offsets);
        bytes_.in().read_into(out.data, total);
    }

    void write(const Column& column, size_t begin, size_t end) override {
        write_lengths(column.offsets_of(begin, end), sizes_.out());
        bytes_.out().append(column.data.data() + column.offsets[begin], column.offsets[end] - column.offsets[begin]);
        bytes_.note_strings(column.offsets_of(begin, end), false);
    }

    std::optional<uint64_t> write_rows(const Column& column, std::span<const uint32_t> rows) override {
        Buffer<uint64_t> offsets;
        offsets.reserve(rows.size() + 1);
        offsets.push_back(0);
        const uint64_t total = gather_offsets(column.offsets.data(), rows, offsets);
        write_lengths(offsets, sizes_.out());
        gather_bytes(column, rows, total, bytes_.out());
        bytes_.note_strings(offsets, false);
        return count_empty_strings(offsets);
    }

    [[nodiscard]] std::optional<FlatStreams> flat_streams() const override { return FlatStreams{&sizes_, &bytes_, 1}; }

private:
    Stream& sizes_;
    Stream& bytes_;
};

} // namespace

void read_prefixed_strings(ByteReader& in, uint64_t rows, Column& out) {
    // Each row takes a byte at least, so no claimed count reserves more than is there.
    const uint64_t present = std::min<uint64_t>(rows, in.buffered().size());
    out.offsets.reserve(out.offsets.size() + present);
    out.data.reserve(out.data.size() + std::min<uint64_t>(present * sizeof(uint64_t), in.buffered().size()));
    for (uint64_t row = 0; row < rows; ++row) {
        const uint64_t length = in.read_varint();
        if (length <= short_string && in.buffered().size() >= short_string) {
            std::memcpy(out.data.extend(length), in.buffered().data(), short_string);
            in.advance(length);
        } else {
            in.read_into(out.data, length);
        }
        out.offsets.push_back(out.data.size());
    }
}

void write_prefixed_strings(const Column& column, size_t begin, size_t end, Bytes& out) {
    const uint64_t* offsets = column.offsets.data();
    const char* data = column.data.data();
    const uint64_t total = offsets[end] - offsets[begin];
    // A length takes one more byte for every 128 in the value, at the most.
    char* target = out.extend(total + total / 128 + (end - begin));
    for (size_t row = begin; row < end; ++row) {
        const uint64_t length = offsets[row + 1] - offsets[row];
        uint64_t rest = length;
        for (; rest >= 0x80; rest >>= 7)
            *target++ = static_cast<char>(rest | 0x80);
        *target++ = static_cast<char>(rest);
        if (length > 2 * short_string)
            std::memcpy(target, data + offsets[row], length);
        else if (total != 0)
            std::memcpy(target, data + offsets[row], 2 * short_string);
        target += length;
    }
    out.resize(target - out.data());
}

SerializationPtr make_string_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    if (!path.versions.string_sizes)
        return std::make_unique<PrefixedStrings>(streams.get(path.name("", type)));
    StreamName sizes_name = path.name(".size");
    sizes_name.holds_sizes = true;
    Stream& sizes = streams.get(sizes_name);
    return std::make_unique<StringsWithSizes>(sizes, streams.get(path.name("", type)));
}

} // namespace parts
