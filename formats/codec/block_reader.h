#pragma once

#include "formats/base/byte_reader.h"
#include "formats/base/hash.h"
#include "formats/base/position.h"
#include "formats/storage/file.h"

#include <optional>

namespace parts {

/// The decompressed content of a file of blocks. Verifies each block's checksum.
class BlockReader final : public ByteReader {
public:
    /// Reads the blocks in bytes [begin, end) of `file`. Positions count from `begin`.
    BlockReader(std::shared_ptr<const ReadableFile> file, uint64_t begin, uint64_t end);
    ~BlockReader() override;

    void seek(Position position);
    /// Whether the next byte is the one at `position`. The end of a block equals the start of the next.
    [[nodiscard]] bool stands_at(Position position);

    /// Lets idle threads decompress the next block early. For a file that is read straight through.
    void read_ahead();
    /// Hashes the stored bytes as they pass, for `whole_hash`.
    void hash_stored_bytes();
    /// The hash of all stored bytes, if each was read once, in order.
    [[nodiscard]] std::optional<Hash128> whole_hash() const;

    /// Also hashes what the blocks hold, for `whole_content`.
    void hash_content();
    /// The size and hash of all decompressed bytes, where `whole_hash` has a value; else null.
    [[nodiscard]] const FileHasher* whole_content() const;

    [[nodiscard]] Error damaged(std::string cause) const override;

private:
    std::string_view fetch() override;
    struct State;
    std::unique_ptr<State> state_;
};

/// Decompresses a small file of blocks that is already in memory. Throws a damaged Error past `max_bytes`.
std::string decompress_all(std::string_view blocks, uint64_t max_bytes = max_whole_file_bytes);

} // namespace parts
