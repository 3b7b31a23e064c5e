// The part of StreamWriter that takes over another file's blocks.

#include "formats/base/workers.h"
#include "formats/codec/stored_block.h"
#include "formats/codec/stream_writer.h"

#include <array>

namespace parts {
namespace {

/// Reusing smaller blocks would carry a small part's poor compression into the result.
constexpr size_t min_reused_block_bytes = 32 << 10;

Error marks_beside_rows() {
    return Error::damaged("the marks of this file do not point at the starts of their granules");
}

uint64_t offset_between(Position mark, uint64_t least, uint64_t most) {
    if (mark.offset < least || mark.offset > most)
        throw Error::damaged("the marks of this file are out of order");
    return mark.offset;
}

} // namespace

void StreamWriter::foresee(std::string_view content) {
    if (const uint64_t hashed = plain_hasher_.size() - closed_bytes_; hashed < open_.size())
        plain_hasher_.update(view(open_).substr(hashed));
    plain_hasher_.update(content);
}

bool StreamWriter::is_reusable(uint64_t at, std::string_view stored, std::span<const Position> marks) const {
    const uint64_t size = plain_size_of_block(stored);
    return (at != marks.front().block || marks.front().offset == 0) &&
           (at != marks.back().block || marks.back().offset == size) && size >= min_reused_block_bytes &&
           compressor_.has_methods_of(stored.substr(block_checksum_bytes));
}

void StreamWriter::reuse_block(uint64_t at, std::string_view stored, std::span<const Position> marks,
                               size_t& next_mark) {
    for (uint64_t offset = 0; next_mark + 1 < marks.size() && marks[next_mark].block == at; ++next_mark) {
        offset = offset_between(marks[next_mark], offset, plain_size_of_block(stored));
        marks_.push_back({closed_blocks_, offset});
    }
    ++closed_blocks_;
    file_.add_next(stored);
}

void StreamWriter::copy_content(uint64_t at, std::string_view plain, std::span<const Position> marks,
                                size_t& next_mark) {
    uint64_t copied = at == marks.front().block ? marks.front().offset : 0;
    const uint64_t end = at == marks.back().block ? marks.back().offset : plain.size();
    if (copied > end || end > plain.size())
        throw Error::damaged("a mark points past the end of its block");
    for (; next_mark + 1 < marks.size() && marks[next_mark].block == at; ++next_mark) {
        const uint64_t offset = offset_between(marks[next_mark], copied, end);
        put_bytes(open_, plain.substr(copied, offset - copied));
        mark();
        copied = offset;
    }
    put_bytes(open_, plain.substr(copied, end - copied));
    close_full_blocks();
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
    const bool is_foreseen = plain_hasher_.size() > closed_bytes_ + open_.size();
    parallel_in_turns(starts.size() - 1, [&](size_t i, const std::function<void()>& await_turn) {
        thread_local Bytes stored;
        thread_local Bytes plain;
        stored.resize(starts[i + 1] - starts[i]);
        source.read(starts[i], stored.data(), stored.size());
        const bool reuse = is_reusable(starts[i], view(stored), marks);
        std::string_view content;
        if (reuse && is_foreseen)
            verify_block(view(stored));
        else
            content = content_of_block(view(stored), plain);
        await_turn();
        if (!reuse)
            return copy_content(starts[i], content, marks, next_mark);
        close_open_block();
        collect(0);
        if (is_foreseen)
            closed_bytes_ += plain_size_of_block(view(stored));
        else
            hash_closed(content);
        reuse_block(starts[i], view(stored), marks, next_mark);
        if (closed_bytes_ > plain_hasher_.size())
            throw marks_beside_rows();
    });
    if (is_foreseen && closed_bytes_ + open_.size() != plain_hasher_.size())
        throw marks_beside_rows();
    // Granules without items in this stream start where the copy ends.
    for (; next_mark + 1 < marks.size(); ++next_mark) {
        if (marks[next_mark] != Position{starts.back(), 0})
            throw Error::damaged("a mark of this file does not point at a block");
        mark();
    }
} catch (const Error& error) {
    throw error.in(source.path());
}

} // namespace parts
