#include "formats/codec/stream_writer.h"

#include "formats/base/workers.h"
#include "formats/codec/block_writer.h"
#include "formats/codec/stored_block.h"

#include <array>

namespace parts {
namespace {

constexpr size_t min_write_bytes = 16 << 10;
/// Reusing smaller blocks would carry a small part's poor compression into the result.
constexpr size_t min_reused_block_bytes = 32 << 10;
constexpr size_t compressing_per_thread = 2;

} // namespace

struct StreamWriter::Compressing {
    Bytes plain;
    Bytes stored;
    std::optional<SideTask> task; ///< Nothing if `stored` was made at once.
};

StreamWriter::StreamWriter(const std::string& path, Compressor compressor, BlockSizes sizes)
    : file_(path), compressor_(std::move(compressor)), sizes_(sizes) {}

StreamWriter::~StreamWriter() = default;

void StreamWriter::store(std::string_view block) {
    block_offsets_.push_back(stored_hasher_.size());
    stored_hasher_.update(block);
    if (unwritten_.empty() && block.size() >= min_write_bytes) {
        file_.append(block);
        return;
    }
    put_bytes(unwritten_, block);
    if (unwritten_.size() >= min_write_bytes) {
        file_.append(view(unwritten_));
        unwritten_.clear();
    }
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

void StreamWriter::close_block(std::string_view plain) {
    ++closed_blocks_;
    plain_hasher_.update(plain);
    collect(compressing_per_thread * thread_count());
    const bool delegate = plain.size() >= min_reused_block_bytes && SideTask::is_welcome();
    if (!delegate && compressing_.empty()) {
        thread_local Bytes stored;
        stored.clear();
        run_unshared([&] { append_block(compressor_, plain, stored); });
        store(view(stored));
        return;
    }
    Compressing& job = *compressing_.emplace_back(std::make_unique<Compressing>());
    if (!delegate)
        return append_block(compressor_, plain, job.stored);
    put_bytes(job.plain, plain);
    job.task.emplace([this, &job] {
        append_block(compressor_, view(job.plain), job.stored);
        job.plain = {};
    });
}

void StreamWriter::close_full_blocks() {
    size_t done = 0;
    for (; open_.size() - done >= sizes_.max; done += sizes_.max)
        close_block(view(open_).substr(done, sizes_.max));
    if (done != 0) {
        std::memmove(open_.data(), open_.data() + done, open_.size() - done);
        open_.resize(open_.size() - done);
    }
}

void StreamWriter::close_open_block() {
    close_full_blocks();
    if (!open_.empty())
        close_block(view(open_));
    open_.clear();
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
