#include "lib/index/kinds/text/dictionary.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

/// Front coding lets a few bytes stand for many.
constexpr uint64_t max_block_token_bytes = uint64_t{1} << 30;

Error unknown_text_feature(std::string_view feature, uint64_t number) {
    return Error::refused(fmt::format("{} {} of text indexes is not known", feature, number));
}

bool read_text_flag(ByteReader& in, std::string_view feature) {
    const uint64_t number = in.read_varint();
    if (number > 1)
        throw unknown_text_feature(feature, number);
    return number == 1;
}

void read_ascending_tokens(ByteReader& in, uint64_t count, bool front_coded, Column& tokens) {
    for (uint64_t i = 0; i < count; ++i) {
        if (front_coded && i != 0) {
            const uint64_t shared = in.read_varint();
            if (shared > tokens.bytes_at(i - 1).size())
                throw in.damaged("a token shares more bytes than the one before it has");
            if (tokens.data.size() > max_block_token_bytes)
                throw Error::refused("a block of the dictionary has more than 1 GiB of tokens");
            char* const prefix = tokens.data.extend(shared);
            std::copy_n(tokens.bytes_at(i - 1).data(), shared, prefix);
        }
        in.read_into(tokens.data, in.read_varint());
        tokens.offsets.push_back(tokens.data.size());
        if (i != 0 && tokens.bytes_at(i) <= tokens.bytes_at(i - 1))
            throw in.damaged("the tokens are out of order");
    }
}

} // namespace

TextHeader TextHeader::read(ByteReader& in) {
    const uint64_t version = in.read_varint();
    if (version > static_cast<uint64_t>(TextVersion::with_positions))
        throw unknown_text_feature("version", version);
    TextHeader header{.version = static_cast<TextVersion>(version)};
    if (header.version >= TextVersion::with_codec)
        header.bitpacked = read_text_flag(in, "codec");
    if (header.version >= TextVersion::with_positions)
        read_text_flag(in, "form of positions");
    read_ascending_tokens(in, in.read_varint(), false, header.first_tokens);
    while (header.block_offsets.size() < header.first_tokens.size())
        header.block_offsets.push_back(in.read<uint64_t>());
    if (!in.at_end())
        throw Error::refused("the header of the text index has fields that are not known");
    return header;
}

void TextHeader::write(Bytes& out) const {
    put_varint(out, static_cast<uint64_t>(version));
    if (version >= TextVersion::with_codec)
        put_varint(out, bitpacked ? 1 : 0);
    put_varint(out, block_offsets.size());
    for (size_t block = 0; block < block_offsets.size(); ++block)
        put_string(out, first_tokens.bytes_at(block));
    for (const uint64_t offset : block_offsets)
        put(out, offset);
}

void TokenEntry::read(ByteReader& in) {
    flags = in.read_varint();
    if (flags >= uint64_t{has_positions} * 2)
        throw unknown_text_feature("entry form", flags);
    rows = in.read_varint();
    if ((flags & has_positions) != 0) {
        in.read_varint(); // Their offset and their number.
        in.read_varint();
    }
    embedded_rows.clear();
    segments.clear();
    if ((flags & embedded) != 0) {
        read_postings(PostingForm::varints, rows, in,
                      [this](Postings some) { embedded_rows.append(some.data(), some.size()); });
    } else {
        for (uint64_t left = (flags & one_segment) != 0 ? 1 : in.read_varint(); left > 0; --left) {
            const PostingSegment segment{in.read_varint(), in.read_varint(), in.read_varint()};
            if (segment.first_row > segment.last_row ||
                (!segments.empty() && segment.first_row <= segments.back().last_row))
                throw in.damaged("the rows of a token are out of order");
            segments.push_back(segment);
        }
    }
    if (embedded_rows.empty() && segments.empty())
        throw in.damaged("a token has no rows");
}

PostingForm posting_form(uint64_t flags) {
    if ((flags & TokenEntry::bitpacked) != 0)
        return (flags & TokenEntry::has_block_index) != 0 ? PostingForm::bitpacked_with_index : PostingForm::bitpacked;
    return (flags & TokenEntry::varints) != 0 ? PostingForm::varints : PostingForm::roaring;
}

void BlockTokensWriter::add(std::string_view token) {
    size_t shared = 0;
    if (front_coded_ && count_ != 0) {
        shared = std::ranges::mismatch(token, previous_).in1 - token.begin();
        put_varint(coded_, shared);
    }
    put_string(coded_, token.substr(shared));
    previous_.clear();
    put_bytes(previous_, token);
    ++count_;
}

void BlockTokensWriter::finish(Bytes& out) {
    put_varint(out, front_coded_ ? 1 : 0);
    put_varint(out, std::exchange(count_, 0));
    put_bytes(out, view(coded_));
    coded_.clear();
}

Column read_block_tokens(ByteReader& in) {
    const bool front_coded = read_text_flag(in, "token form");
    Column tokens(simple_type(TypeId::String));
    read_ascending_tokens(in, in.read_varint(), front_coded, tokens);
    if (tokens.size() == 0)
        throw in.damaged("a block of the dictionary is empty");
    return tokens;
}

} // namespace parts
