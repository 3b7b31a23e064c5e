#pragma once

#include "formats/codec/block_file.h"
#include "formats/codec/block_reader.h"
#include "formats/codec/codec.h"

#include <deque>

namespace parts {

class EncoderChoice;
class SideTask;

struct BlockSizes {
    size_t min = 65536; ///< A block that holds this much closes at the next mark.
    size_t max = 1048576;
};

/// Writes one file of blocks with its marks. Idle threads help to compress; the bytes do not depend on that.
class StreamWriter {
public:
    /// `item_bytes` is the size of each value, where all have the same. It only helps to compress faster.
    /// So does `alike`: the choice that streams of this kind, written by the same caller, share for their first blocks.
    StreamWriter(const std::string& path, Compressor compressor, BlockSizes sizes, size_t item_bytes = 0,
                 std::shared_ptr<EncoderChoice> alike = nullptr);
    ~StreamWriter();

    /// The open block. Append to it, then call `close_full_blocks`.
    Bytes& open_block() { return open_; }
    void close_full_blocks();
    /// Says that strings with these offsets have just been appended, if `prefixed` each after its varint length.
    /// It only helps to compress faster.
    void note_strings(std::span<const uint64_t> offsets, bool prefixed);
    /// Records the position of the next byte.
    void mark();
    /// The position of the next byte. It waits until all earlier blocks are compressed.
    Position position();

    /// Appends the content of `source` from `marks.front()` to `marks.back()`, and marks each position but the last.
    /// Whole blocks of the same codec are verified and reused as they are stored.
    void copy(const ReadableFile& source, std::span<const Position> marks);

    /// Shows content that copies are yet to bring, in its order. They then need not decompress it to hash it.
    void foresee(std::string_view content);

    struct Written {
        uint64_t size = 0;
        Hash128 hash;
        uint64_t plain_size = 0;
        Hash128 plain_hash;
        std::vector<Position> marks;
    };
    Written finish();

private:
    void close_blocks(size_t count, size_t size);
    void close_open_block();
    void collect(size_t leave);
    EncoderChoice* choice_of_encoder();
    void hash_closed(std::string_view plain);
    [[nodiscard]] bool is_reusable(uint64_t at, std::string_view stored, std::span<const Position> marks) const;
    void reuse_block(uint64_t at, std::string_view stored, std::span<const Position> marks, size_t& next_mark);
    void copy_content(uint64_t at, std::string_view plain, std::span<const Position> marks, size_t& next_mark);

    BlockFile file_;
    Compressor compressor_;
    BlockSizes sizes_;
    Bytes open_;
    std::unique_ptr<EncoderChoice> lz4_; ///< Null under any other codec.
    std::shared_ptr<EncoderChoice> alike_;
    Buffer<uint32_t> string_ends_; ///< Places in `open_`.
    FileHasher plain_hasher_;      ///< Is ahead of the closed blocks by what was foreseen.
    uint64_t closed_bytes_ = 0;
    uint64_t closed_blocks_ = 0;
    std::vector<Position> marks_; ///< Until `finish`, with block numbers in place of offsets.
    std::deque<std::unique_ptr<SideTask>> compressing_;
};

} // namespace parts
