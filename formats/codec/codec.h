#pragma once

#include "formats/base/buffer.h"

#include <string>
#include <vector>

namespace parts {

struct Type;

/// A block is a 16-byte checksum, then a header (method, size with header, plain size), then the payload.
constexpr size_t block_checksum_bytes = 16;
constexpr size_t block_header_bytes = 9;
/// The most that one block may hold, packed or plain. ClickHouse has the same limit.
constexpr size_t max_block_bytes = size_t{1} << 30;

/// One codec of a chain, such as ZSTD(3).
struct CodecStep {
    std::string name;                   ///< In ClickHouse's spelling. "Default" stands for the part's codec.
    std::vector<std::string> arguments; ///< Literals as written.
    bool operator==(const CodecStep&) const = default;
};

/// A chain as a column or a part declares it. Empty means "Default".
struct CodecChain {
    std::vector<CodecStep> steps;
    bool operator==(const CodecChain&) const = default;

    /// Accepts "CODEC(Delta, ZSTD(1))" and "ZSTD(1)" in any letter case. Unknown codecs parse; Compressor refuses.
    static CodecChain parse(std::string_view text);
    /// As in default_compression_codec.txt: "CODEC(ZSTD(1))".
    [[nodiscard]] std::string to_string() const;
};

/// A chain bound to one stream. Immutable: threads may share it.
class Compressor {
public:
    /// `value_type` is the type of the stream's items. It is null for sizes, null maps and other structure, which get
    /// only the chain's general-purpose codecs. Refuses, by name, a codec that cannot be written.
    Compressor(const CodecChain& chain, const CodecChain& part_default, const Type* value_type);
    bool operator==(const Compressor&) const = default;

    /// For predicting the sizes that a server writes, which our own search for matches can undercut.
    [[nodiscard]] Compressor like_server() const;

    /// Appends the header and the payload, without the checksum.
    void compress(std::string_view plain, Bytes& out) const;
    /// Whether `block` (header and payload) was written by the same methods. Levels leave no trace and do not count.
    [[nodiscard]] bool has_methods_of(std::string_view block) const;

    struct Step {
        uint8_t method = 0;
        uint8_t width = 0;   ///< Of an item, for codecs that work on numbers.
        uint8_t variant = 0; ///< The codec's own choice of form.
        bool may_choose_search = true;
        int level = 0;
        bool operator==(const Step&) const = default;
    };

private:
    std::vector<Step> steps_;
};

/// Replaces `plain` with the content of `block` (header and payload, checksum already verified).
/// `block` is followed by `buffer_padding` readable bytes. Throws a damaged Error, or refuses a codec by name.
void decompress_block(std::string_view block, Bytes& plain);

} // namespace parts
