#pragma once

#include "formats/base/hash.h"
#include "formats/storage/file.h"

#include <deque>
#include <mutex>
#include <optional>

namespace parts {

/// A file that takes its compressed blocks from several threads in any order, and hashes and writes them in order.
class BlockFile {
public:
    explicit BlockFile(const std::string& path) : file_(path) {}

    /// A block is its `head`, and then what `owner` keeps of the caller's memory.
    struct Block {
        Bytes head;
        std::string_view rest;
        std::shared_ptr<const Bytes> owner;
    };

    /// Whichever thread brings the block that is due also writes those that waited for it.
    void add(uint64_t number, Block block);
    /// These need every earlier `add` to have returned.
    void add_next(std::string_view block);
    [[nodiscard]] uint64_t size() const { return hasher_.size(); }
    [[nodiscard]] Hash128 hash() const { return hasher_.hash(); }
    /// Returns where each block starts, and then the file's size.
    std::vector<uint64_t> close();

private:
    void write(std::string_view bytes);

    OutputFile file_;
    Bytes unwritten_;
    FileHasher hasher_;
    std::vector<uint64_t> offsets_;

    std::mutex mutex_;
    uint64_t due_ = 0;
    std::deque<std::optional<Block>> waiting_; ///< From block `due_` on.
    bool is_writing_ = false;
};

} // namespace parts
