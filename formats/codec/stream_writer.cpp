#include "formats/codec/stream_writer.h"

#include "formats/base/workers.h"
#include "formats/codec/block_writer.h"
#include "formats/codec/stored_block.h"

#include <array>

namespace parts {
namespace {

/// The page cache takes aligned pieces of this size as single pages, at half the cost of the blocks as they come.
constexpr size_t write_piece_bytes = 64 << 10;
/// Reusing smaller blocks would carry a small part's poor compression into the result.
constexpr size_t min_reused_block_bytes = 32 << 10;
constexpr size_t compressing_per_thread = 2;

} // namespace

struct StreamWriter::Compressing {
    std::shared_ptr<const Bytes> plain;
    Bytes stored;
    std::optional<SideTask> task; ///< Nothing if `stored` was made at once.
};

StreamWriter::StreamWriter(const std::string& path, Compressor compressor, BlockSizes sizes)
    : file_(path), compressor_(std::move(compressor)), sizes_(sizes) {}

StreamWriter::~StreamWriter() = default;

void StreamWriter::store(std::string_view block) {
    block_offsets_.push_back(stored_hasher_.size());
    stored_hasher_.update(block);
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

void StreamWriter::collect(size_t leave) {
    for (; !compressing_.empty(); compressing_.pop_front()) {
        Compressing& oldest = *compressing_.front();
        if (oldest.task && !oldest.task->is_done() && compressing_.size() <= leave)
            return;
        if (oldest.task)
            oldest.task->wait();
        store(view(oldest.stored));
    }
}

void StreamWriter::compress_now(std::string_view plain) {
    if (!compressing_.empty())
        return append_block(compressor_, plain, compressing_.emplace_back(std::make_unique<Compressing>())->stored);
    thread_local Bytes stored;
    stored.clear();
    run_unshared([&] { append_block(compressor_, plain, stored); });
    store(view(stored));
}

void StreamWriter::close_blocks(size_t count, size_t size) {
    // The tasks keep the buffer, and only what follows their blocks is copied.
    std::shared_ptr<Bytes> lent;
    const std::string_view all = view(open_);
    for (size_t i = 0; i < count; ++i) {
        const std::string_view plain = all.substr(i * size, size);
        ++closed_blocks_;
        plain_hasher_.update(plain);
        collect(compressing_per_thread * thread_count());
        if (size < min_reused_block_bytes || !SideTask::is_welcome()) {
            compress_now(plain);
            continue;
        }
        if (!lent)
            (lent = std::make_shared<Bytes>())->swap(open_);
        Compressing& job = *compressing_.emplace_back(std::make_unique<Compressing>());
        job.plain = lent;
        job.task.emplace([this, &job, plain] {
            append_block(compressor_, plain, job.stored);
            job.plain.reset();
        });
    }
    const std::string_view rest = all.substr(count * size);
    if (lent)
        open_.reserve(std::max(rest.size(), size + size / 8));
    std::memmove(open_.data(), rest.data(), rest.size());
    open_.resize(rest.size());
}

void StreamWriter::close_full_blocks() {
    if (open_.size() >= sizes_.max)
        close_blocks(open_.size() / sizes_.max, sizes_.max);
}

void StreamWriter::close_open_block() {
    close_full_blocks();
    if (!open_.empty())
        close_blocks(1, open_.size());
}

void StreamWriter::mark() {
    close_full_blocks();
    if (open_.size() >= sizes_.min)
        close_open_block();
    marks_.push_back({closed_blocks_, open_.size()});
}

Position StreamWriter::position() {
    close_full_blocks();
    collect(0);
    return {stored_hasher_.size(), open_.size()};
}

void StreamWriter::copy_block(uint64_t at, std::string_view stored, std::string_view plain,
                              std::span<const Position> marks, size_t& next_mark) {
    const uint64_t begin = at == marks.front().block ? marks.front().offset : 0;
    const uint64_t end = at == marks.back().block ? marks.back().offset : plain.size();
    if (begin > end || end > plain.size())
        throw Error::damaged("a mark points past the end of its block");
    const bool reuse = end - begin == plain.size() && plain.size() >= min_reused_block_bytes &&
                       compressor_.has_methods_of(stored.substr(block_checksum_bytes));
    if (reuse) {
        close_open_block();
        collect(0);
    }
    uint64_t copied = begin;
    for (; next_mark + 1 < marks.size() && marks[next_mark].block == at; ++next_mark) {
        const uint64_t offset = marks[next_mark].offset;
        if (offset < copied || offset > end)
            throw Error::damaged("the marks of this file are out of order");
        if (reuse) {
            marks_.push_back({closed_blocks_, offset});
        } else {
            put_bytes(open_, plain.substr(copied, offset - copied));
            mark();
        }
        copied = offset;
    }
    if (reuse) {
        ++closed_blocks_;
        plain_hasher_.update(plain);
        store(stored);
    } else {
        put_bytes(open_, plain.substr(copied, end - copied));
        close_full_blocks();
    }
}

void StreamWriter::copy(const ReadableFile& source, std::span<const Position> marks) try {
    const uint64_t file_size = source.size();
    const Position end = marks.back();
    std::vector<uint64_t> starts{marks.front().block};
    while (starts.back() < end.block || (starts.back() == end.block && end.offset != 0)) {
        std::array<char, block_frame_bytes> frame{};
        source.read(starts.back(), frame.data(), frame.size());
        starts.push_back(starts.back() + stored_block_size({frame.data(), frame.size()}, file_size - starts.back()));
    }
    size_t next_mark = 0;
    parallel_in_turns(starts.size() - 1, [&](size_t i, const std::function<void()>& await_turn) {
        thread_local Bytes stored;
        thread_local Bytes plain;
        stored.resize(starts[i + 1] - starts[i]);
        source.read(starts[i], stored.data(), stored.size());
        unpack_block(view(stored), plain);
        await_turn();
        copy_block(starts[i], view(stored), view(plain), marks, next_mark);
    });
    // Granules without items in this stream start where the copy ends.
    for (; next_mark + 1 < marks.size(); ++next_mark) {
        if (marks[next_mark] != Position{starts.back(), 0})
            throw Error::damaged("a mark of this file does not point at a block");
        mark();
    }
} catch (const Error& error) {
    throw error.in(source.path());
}

StreamWriter::Written StreamWriter::finish() {
    close_open_block();
    collect(0);
    file_.append(view(unwritten_));
    file_.close();
    block_offsets_.push_back(stored_hasher_.size());
    for (Position& mark : marks_)
        mark.block = block_offsets_[mark.block];
    return {stored_hasher_.size(), stored_hasher_.hash(), plain_hasher_.size(), plain_hasher_.hash(),
            std::move(marks_)};
}

} // namespace parts
