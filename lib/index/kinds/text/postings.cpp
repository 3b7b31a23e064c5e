#include "lib/index/kinds/text/postings.h"

#include "formats/base/roaring.h"

#include <algorithm>
#include <array>
#include <bit>

namespace parts {
namespace {

constexpr uint64_t bitpacking_codec_number = 1;
constexpr size_t packed_lanes = 4;

using PackedBlock = std::array<uint32_t, packed_block_rows>;
/// With one more word for each lane, which the last value may touch.
using PackedWords = std::array<uint32_t, packed_block_rows + packed_lanes>;

/// Value i goes to lane i mod 4, and the lanes' 32-bit words alternate.
struct PackedPlace {
    PackedPlace(size_t value, unsigned bits)
        : word(value / packed_lanes * bits / 32 * packed_lanes + value % packed_lanes),
          shift(value / packed_lanes * bits % 32) {}
    size_t word, shift;
};

size_t packed_bytes(size_t values, unsigned bits) {
    const size_t lane_bits = (values + packed_lanes - 1) / packed_lanes * bits;
    return sizeof(uint32_t) * (bits == 32 ? values : (lane_bits + 31) / 32 * packed_lanes);
}

void pack_block(Postings rows, uint32_t previous, Bytes& out) {
    PackedBlock gaps;
    uint32_t all = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
        gaps[i] = rows[i] - std::exchange(previous, rows[i]);
        all |= gaps[i];
    }
    const auto bits = static_cast<unsigned>(std::bit_width(all));
    PackedWords words{};
    for (size_t i = 0; i < rows.size(); ++i) {
        const PackedPlace place(i, bits);
        const uint64_t shifted = uint64_t{gaps[i]} << place.shift;
        words[place.word] |= static_cast<uint32_t>(shifted);
        words[place.word + packed_lanes] |= static_cast<uint32_t>(shifted >> 32);
    }
    out.push_back(static_cast<char>(bits));
    out.append(reinterpret_cast<const char*>(words.data()), packed_bytes(rows.size(), bits));
}

/// A header, the blocks of gaps, then as an index each block's last row and each block's offset.
void write_bitpacked(Postings rows, bool with_index, Bytes& out) {
    Bytes blocks, last_rows, offsets;
    for (size_t at = 0; at < rows.size(); at += packed_block_rows) {
        const Postings block = rows.subspan(at, std::min(packed_block_rows, rows.size() - at));
        put_varint(last_rows, block.back());
        put_varint(offsets, blocks.size());
        pack_block(block, rows[at == 0 ? 0 : at - 1], blocks);
    }
    for (const uint64_t field : {bitpacking_codec_number, blocks.size(), rows.size(), uint64_t{rows.front()}})
        put_varint(out, field);
    put_bytes(out, view(blocks));
    if (!with_index)
        return;
    put_varint(out, (rows.size() + packed_block_rows - 1) / packed_block_rows);
    put_bytes(out, view(last_rows));
    put_bytes(out, view(offsets));
}

Error bad_postings(const ByteReader& in) {
    return in.damaged("a list of rows is malformed");
}

void read_bitpacked(ByteReader& in, const PostingsVisitor& visit) {
    if (in.read_varint() != bitpacking_codec_number)
        throw bad_postings(in);
    const uint64_t stored_bytes = in.read_varint();
    const uint64_t count = in.read_varint();
    uint64_t row = in.read_varint();
    uint64_t bytes = 0;
    for (uint64_t done = 0; done < count; done += packed_block_rows) {
        const size_t size = std::min<uint64_t>(packed_block_rows, count - done);
        const unsigned bits = in.read<uint8_t>();
        if (bits > 32 || row > UINT32_MAX)
            throw bad_postings(in);
        PackedWords words{};
        in.read_exact(reinterpret_cast<char*>(words.data()), packed_bytes(size, bits));
        bytes += 1 + packed_bytes(size, bits);
        PackedBlock rows;
        for (size_t i = 0; i < size; ++i) {
            const PackedPlace place(i, bits);
            const uint64_t both = words[place.word] | uint64_t{words[place.word + packed_lanes]} << 32;
            const uint64_t gap = both >> place.shift & ((uint64_t{1} << bits) - 1);
            row += gap;
            if ((gap == 0 && done + i != 0) || row > UINT32_MAX)
                throw bad_postings(in);
            rows[i] = static_cast<uint32_t>(row);
        }
        visit({rows.data(), size});
    }
    if (bytes != stored_bytes)
        throw bad_postings(in);
}

void read_varint_rows(uint64_t count, ByteReader& in, const PostingsVisitor& visit) {
    PackedBlock rows;
    if (count > rows.size())
        throw bad_postings(in);
    for (size_t i = 0; i < count; ++i) {
        const uint64_t row = in.read_varint();
        if (row > UINT32_MAX || (i != 0 && row <= rows[i - 1]))
            throw bad_postings(in);
        rows[i] = static_cast<uint32_t>(row);
    }
    if (count != 0)
        visit({rows.data(), count});
}

} // namespace

void write_postings(PostingForm form, Postings rows, Bytes& out) {
    switch (form) {
    case PostingForm::varints:
        for (const uint32_t row : rows)
            put_varint(out, row);
        return;
    case PostingForm::roaring: {
        Bytes bitmap;
        write_roaring(rows, bitmap);
        return put_string(out, view(bitmap));
    }
    case PostingForm::bitpacked:
    case PostingForm::bitpacked_with_index: return write_bitpacked(rows, form != PostingForm::bitpacked, out);
    }
}

void read_postings(PostingForm form, uint64_t count, ByteReader& in, const PostingsVisitor& visit) {
    switch (form) {
    case PostingForm::varints: return read_varint_rows(count, in, visit);
    case PostingForm::roaring: in.read_varint(); return read_roaring(in, visit); // After its length.
    case PostingForm::bitpacked:
    case PostingForm::bitpacked_with_index: return read_bitpacked(in, visit);
    }
}

} // namespace parts
