#include "formats/codec/block_file.h"

namespace parts {
namespace {

/// The page cache takes aligned pieces of this size as single pages, at half the cost of the blocks as they come.
constexpr size_t write_piece_bytes = 64 << 10;

} // namespace

void BlockFile::add(uint64_t number, Block block) {
    std::unique_lock lock(mutex_);
    waiting_.resize(std::max<size_t>(waiting_.size(), number - due_ + 1));
    waiting_[number - due_] = std::move(block);
    if (std::exchange(is_writing_, true))
        return;
    while (!waiting_.empty()) {
        const std::optional<Block> next = std::move(waiting_.front());
        if (!next)
            break;
        waiting_.pop_front();
        ++due_;
        lock.unlock();
        offsets_.push_back(size());
        write(view(next->head));
        write(next->rest);
        lock.lock();
    }
    is_writing_ = false;
}

void BlockFile::add_next(std::string_view block) {
    ++due_;
    offsets_.push_back(size());
    write(block);
}

void BlockFile::write(std::string_view bytes) {
    hasher_.update(bytes);
    if (const size_t whole = (unwritten_.size() + bytes.size()) / write_piece_bytes * write_piece_bytes) {
        const std::string_view written = bytes.substr(0, whole - unwritten_.size());
        file_.append(view(unwritten_), written);
        unwritten_.clear();
        bytes.remove_prefix(written.size());
    }
    put_bytes(unwritten_, bytes);
}

std::vector<uint64_t> BlockFile::close() {
    file_.append(view(unwritten_));
    file_.close();
    offsets_.push_back(size());
    return std::move(offsets_);
}

} // namespace parts
