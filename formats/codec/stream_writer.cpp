#include "formats/codec/stream_writer.h"

#include "formats/base/workers.h"
#include "formats/codec/block_writer.h"
#include "formats/codec/lz4/encoder_choice.h"
#include "formats/codec/method.h"
#include "formats/codec/stored_block.h"

#include <algorithm>
#include <array>
#include <bit>

namespace parts {
namespace {

/// Reusing smaller blocks would carry a small part's poor compression into the result.
constexpr size_t min_reused_block_bytes = 32 << 10;
constexpr size_t compressing_per_thread = 2;

/// Removes the ascending places up to `end`, and returns them counted from `begin`.
Buffer<uint32_t> take_places(std::span<const uint32_t>& places, size_t begin, size_t end) {
    Buffer<uint32_t> taken;
    taken.append(places.data(), std::ranges::upper_bound(places, end) - places.begin());
    places = places.subspan(taken.size());
    if (begin != 0)
        for (uint32_t& place : taken)
            place -= static_cast<uint32_t>(begin);
    return taken;
}

/// Writes all offsets but the first, plus `shift`. Returns whether two are equal.
PARTS_INLINE bool narrow_ends(std::span<const uint64_t> offsets, uint64_t shift, uint32_t* ends) {
    uint64_t repeats = 0;
    for (size_t i = 1; i < offsets.size(); ++i) {
        ends[i - 1] = static_cast<uint32_t>(offsets[i] + shift);
        repeats += offsets[i] == offsets[i - 1] ? 1 : 0;
    }
    return repeats != 0;
}

} // namespace

StreamWriter::StreamWriter(const std::string& path, Compressor compressor, BlockSizes sizes, size_t item_bytes)
    : file_(path), compressor_(std::move(compressor)), sizes_(sizes) {
    if (static const Compressor plain_lz4({}, {}, nullptr); compressor_ == plain_lz4)
        lz4_ = std::make_unique<EncoderChoice>(item_bytes);
}

StreamWriter::~StreamWriter() = default;

void StreamWriter::collect(size_t leave) {
    for (; !compressing_.empty(); compressing_.pop_front()) {
        SideTask* oldest = compressing_.front().get();
        if (oldest != nullptr && !oldest->is_done() && compressing_.size() <= leave)
            return;
        if (oldest != nullptr)
            oldest->wait();
    }
}

void StreamWriter::note_strings(std::span<const uint64_t> offsets, bool prefixed) {
    if (!lz4_ || !lz4_->wants_value_ends() || open_.size() > UINT32_MAX)
        return;
    const size_t count = offsets.size() - 1;
    uint32_t* const ends = string_ends_.extend(count);
    if (prefixed) {
        uint64_t end = open_.size();
        for (size_t i = count; i-- > 0;) {
            ends[i] = static_cast<uint32_t>(end);
            const uint64_t length = offsets[i + 1] - offsets[i];
            end -= length + (length < 0x80 ? 1 : (std::bit_width(length) + 6) / 7);
        }
        return;
    }
    const uint64_t shift = open_.size() - offsets.back();
    // Empty strings are left out, or they could fill any memory without filling a block.
    if (with_best_instructions([&] { return narrow_ends(offsets, shift, ends); }))
        string_ends_.resize(std::unique(ends - (ends != string_ends_.data() ? 1 : 0), ends + count) -
                            string_ends_.data());
}

void StreamWriter::close_blocks(size_t count, size_t size) {
    // The tasks keep the buffer, and only what follows their blocks is copied.
    std::shared_ptr<Bytes> lent;
    const std::string_view all = view(open_);
    std::span<const uint32_t> later_ends = string_ends_;
    for (size_t i = 0; i < count; ++i) {
        const std::string_view plain = all.substr(i * size, size);
        plain_hasher_.update(plain);
        collect(compressing_per_thread * thread_count());
        const bool is_judged = lz4_ && lz4_->wants_to_judge(size);
        auto compress = [this, number = closed_blocks_++, plain, is_judged,
                         encoder = lz4_ ? lz4_->chosen() : ProvenEncoder{},
                         ends = take_places(later_ends, i * size, (i + 1) * size)] {
            Bytes stored;
            if (lz4_)
                append_block(lz4_codec.byte, plain.size(), stored, [&] {
                    is_judged ? lz4_->judge({plain, ends}, stored) : encoder.append({plain, ends}, stored);
                });
            else
                append_block(compressor_, plain, stored);
            file_.add(number, std::move(stored));
        };
        if (is_judged || size < min_reused_block_bytes || !SideTask::is_welcome()) {
            compress();
            // It counts as under way for as long as it may wait in memory for an earlier block.
            if (!compressing_.empty())
                compressing_.emplace_back();
            continue;
        }
        if (!lent)
            (lent = std::make_shared<Bytes>())->swap(open_);
        compressing_.push_back(std::make_unique<SideTask>([compress = std::move(compress), lent] { compress(); }));
    }
    string_ends_ = take_places(later_ends, count * size, all.size());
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
    return {file_.size(), open_.size()};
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
        file_.add_next(stored);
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
        const std::string_view content = content_of_block(view(stored), plain);
        await_turn();
        copy_block(starts[i], view(stored), content, marks, next_mark);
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
    const std::vector<uint64_t> offsets = file_.close();
    for (Position& mark : marks_)
        mark.block = offsets[mark.block];
    return {file_.size(), file_.hash(), plain_hasher_.size(), plain_hasher_.hash(), std::move(marks_)};
}

} // namespace parts
