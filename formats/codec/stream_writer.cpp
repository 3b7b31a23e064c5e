#include "formats/codec/stream_writer.h"

#include "formats/base/invariant.h"
#include "formats/base/workers.h"
#include "formats/codec/block_writer.h"
#include "formats/codec/lz4/encoder_choice.h"
#include "formats/codec/method.h"

#include <algorithm>
#include <bit>

namespace parts {
namespace {

/// A smaller block is not worth giving up the buffer that it lies in.
constexpr size_t min_lent_block_bytes = 32 << 10;
constexpr size_t compressing_per_thread = 2;
/// So many of its first blocks a stream packs as those of its kind do.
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
        const bool may_stay = !is_judged && encoder.encoder.function == encode_literals && size >= min_lent_block_bytes;
        const bool is_shared = !is_judged && size >= min_lent_block_bytes && SideTask::is_welcome();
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
