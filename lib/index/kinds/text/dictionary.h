#pragma once

#include "formats/column/column.h"
#include "lib/index/kinds/text/postings.h"

// The header and the dictionary of a text index; parts-indexes(7) has their layout.

namespace parts {

/// What follows the index's stream name in the names of its other two files.
constexpr std::string_view dictionary_suffix = ".dct";
constexpr std::string_view postings_suffix = ".pst";

enum class TextVersion : uint8_t { initial, with_codec, with_positions };

/// How an index is to be written.
struct TextLayout {
    TextVersion version = TextVersion::with_codec;
    uint64_t block_tokens = 0;
    bool front_coded = true;
    uint64_t segment_rows = 0;
    bool bitpacked = false;
};

struct TextHeader {
    TextVersion version = TextVersion::with_codec;
    bool bitpacked = false;
    /// The first token of each block of the dictionary, and the block's place in its file.
    Column first_tokens{simple_type(TypeId::String)};
    Buffer<uint64_t> block_offsets;

    /// Refuses a version or a codec that it does not know.
    static TextHeader read(ByteReader& in);
    void write(Bytes& out) const;
};

/// Some of a token's rows, in the file of postings.
struct PostingSegment {
    uint64_t offset = 0;
    uint64_t first_row = 0, last_row = 0;
};

/// What the dictionary says of one token.
struct TokenEntry {
    enum Flag : uint8_t {
        varints = 1,
        embedded = 2, ///< The rows follow in the dictionary itself.
        one_segment = 4,
        bitpacked = 8,
        has_block_index = 16,
        has_positions = 32,
    };
    static constexpr size_t max_embedded_rows = 6;
    static constexpr size_t max_varint_rows = 12;

    uint64_t flags = 0;
    uint64_t rows = 0;
    Buffer<uint32_t> embedded_rows;
    Buffer<PostingSegment> segments; ///< Ascending and disjoint.

    /// Replaces the content. Refuses flags that it does not know.
    void read(ByteReader& in);
};

/// By the flags of an entry.
PostingForm posting_form(uint64_t flags);

/// A block is a form and a count, the tokens, then an entry for each.
class BlockTokensWriter {
public:
    explicit BlockTokensWriter(bool front_coded) : front_coded_(front_coded) {}

    [[nodiscard]] size_t size() const { return count_; }
    void add(std::string_view token);
    /// Appends all of the block but its entries, and starts the next.
    void finish(Bytes& out);

private:
    bool front_coded_;
    size_t count_ = 0;
    Bytes coded_, previous_;
};

/// Reads a block up to its entries. The tokens ascend strictly, and there is at least one.
Column read_block_tokens(ByteReader& in);

} // namespace parts
