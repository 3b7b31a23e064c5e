#include "formats/codec/block_file.h"

namespace parts {
namespace {

/// The page cache takes aligned pieces of this size as single pages, at half the cost of the blocks as they come.
constexpr size_t write_piece_bytes = 64 << 10;

} // namespace

void BlockFile::add(uint64_t number, Bytes block) {
    std::unique_lock lock(mutex_);
    waiting_.resize(std::max<size_t>(waiting_.size(), number - due_ + 1));
    waiting_[number - due_] = std::move(block);
    if (std::exchange(is_writing_, true))
        return;
    while (!waiting_.empty()) {
        const std::optional<Bytes> next = std::move(waiting_.front());
        if (!next)
            break;
        waiting_.pop_front();
        ++due_;
        lock.unlock();
        write(view(*next));
        lock.lock();
    }
    is_writing_ = false;
}

void BlockFile::add_next(std::string_view block) {
    ++due_;
    write(block);
}

void BlockFile::write(std::string_view block) {
    offsets_.push_back(size());
    hasher_.update(block);
    if (!unwritten_.empty()) {
        const std::string_view head = block.substr(0, write_piece_bytes - unwritten_.size());
        put_bytes(unwritten_, head);
        if (unwritten_.size() < write_piece_bytes)
            return;
        file_.append(view(unwritten_));
        unwritten_.clear();
        block.remove_prefix(head.size());
    }
    const size_t whole = block.size() / write_piece_bytes * write_piece_bytes;
    if (whole != 0)
        file_.append(block.substr(0, whole));
    put_bytes(unwritten_, block.substr(whole));
}

std::vector<uint64_t> BlockFile::close() {
    file_.append(view(unwritten_));
    file_.close();
    offsets_.push_back(size());
    return std::move(offsets_);
}

} // namespace parts
