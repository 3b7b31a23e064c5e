#include "formats/codec/stream_writer.h"

#include "formats/base/invariant.h"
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
constexpr uint64_t blocks_like_others = 4;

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

Error marks_beside_rows() {
    return Error::damaged("the marks of this file do not point at the starts of their granules");
}

uint64_t offset_between(Position mark, uint64_t least, uint64_t most) {
    if (mark.offset < least || mark.offset > most)
        throw Error::damaged("the marks of this file are out of order");
    return mark.offset;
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

StreamWriter::StreamWriter(const std::string& path, Compressor compressor, BlockSizes sizes, size_t item_bytes,
                           std::shared_ptr<EncoderChoice> alike)
    : file_(path), compressor_(std::move(compressor)), sizes_(sizes), alike_(std::move(alike)) {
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

/// Null under any other codec than LZ4.
EncoderChoice* StreamWriter::choice_of_encoder() {
    return lz4_ && alike_ && closed_blocks_ < blocks_like_others ? alike_.get() : lz4_.get();
}

void StreamWriter::hash_closed(std::string_view plain) {
    const uint64_t foreseen = plain_hasher_.size() - std::exchange(closed_bytes_, closed_bytes_ + plain.size());
    if (foreseen < plain.size())
        plain_hasher_.update(plain.substr(foreseen));
}

void StreamWriter::foresee(std::string_view content) {
    if (const uint64_t hashed = plain_hasher_.size() - closed_bytes_; hashed < open_.size())
        plain_hasher_.update(view(open_).substr(hashed));
    plain_hasher_.update(content);
}

void StreamWriter::note_strings(std::span<const uint64_t> offsets, bool prefixed) {
    if (!lz4_ || !(choice_of_encoder()->wants_value_ends() || lz4_->wants_value_ends()) || open_.size() > UINT32_MAX)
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
        hash_closed(plain);
        collect(compressing_per_thread * thread_count());
        EncoderChoice* const choice = choice_of_encoder();
        const bool is_judged = choice != nullptr && choice->wants_to_judge(size);
        const ProvenEncoder encoder = choice != nullptr ? choice->chosen() : ProvenEncoder{};
        const bool may_stay =
            !is_judged && encoder.encoder.function == encode_literals && size >= min_reused_block_bytes;
        const bool is_shared = !is_judged && size >= min_reused_block_bytes && SideTask::is_welcome();
        if (!lent && (may_stay || is_shared))
            (lent = std::make_shared<Bytes>())->swap(open_);
        auto compress = [=, this, number = closed_blocks_++, ends = take_places(later_ends, i * size, (i + 1) * size)] {
            if (may_stay && has_no_matches(plain))
                return file_.add(number, {head_of_literal_block(plain), plain, lent});
            Bytes stored;
            if (choice != nullptr)
                append_block(lz4_codec.byte, plain.size(), stored, [&] {
                    is_judged ? choice->judge({plain, ends}, stored) : encoder.append({plain, ends}, stored);
                });
            else
                append_block(compressor_, plain, stored);
            file_.add(number, {std::move(stored)});
        };
        if (is_shared) {
            compressing_.push_back(std::make_unique<SideTask>(std::move(compress)));
            continue;
        }
        compress();
        // It counts as under way for as long as it may wait in memory for an earlier block.
        if (!compressing_.empty())
            compressing_.emplace_back();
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

StreamWriter::Written StreamWriter::finish() {
    close_open_block();
    collect(0);
    assert_invariant(closed_bytes_ == plain_hasher_.size(), "all that was foreseen has been copied");
    const std::vector<uint64_t> offsets = file_.close();
    for (Position& mark : marks_)
        mark.block = offsets[mark.block];
    return {file_.size(), file_.hash(), plain_hasher_.size(), plain_hasher_.hash(), std::move(marks_)};
}

} // namespace parts
