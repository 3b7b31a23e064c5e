#include "formats/base/roaring.h"
#include "formats/column/aggregate/family.h"
#include "formats/column/aggregate/item_set.h"

#include <algorithm>
#include <bit>
#include <map>

// groupBitmap stores up to 32 values as a list, and more in the portable format of Roaring bitmaps.
//
// Must agree with ClickHouse's RoaringBitmapWithSmallSet.

namespace parts {
namespace {

/// The values that share all but their low 16 bits, as ascending ranges that neither touch nor overlap.
class BitmapChunk {
public:
    void add(uint32_t first, uint32_t last) {
        if (!ranges_.empty() && first >= ranges_.back().first && first <= ranges_.back().second + 1U)
            ranges_.back().second = std::max(ranges_.back().second, static_cast<uint16_t>(last));
        else
            ranges_.emplace_back(first, last);
        if (ranges_.size() > 2 * settled_ + 64)
            settle();
    }

    /// Returns the number of values. The other members need a settled chunk.
    size_t settle() {
        std::ranges::sort(ranges_);
        size_t kept = 0;
        for (const Range& range : ranges_) {
            if (kept != 0 && range.first <= ranges_[kept - 1].second + 1)
                ranges_[kept - 1].second = std::max(ranges_[kept - 1].second, range.second);
            else
                ranges_[kept++] = range;
        }
        ranges_.resize(settled_ = kept);
        values_ = 0;
        for (const auto& [first, last] : ranges_)
            values_ += last - first + 1;
        return values_;
    }

    template <class Visit>
    void for_each(Visit&& visit) const {
        for (const auto& [first, last] : ranges_)
            for (uint32_t value = first; value <= last; ++value)
                visit(static_cast<uint16_t>(value));
    }
    [[nodiscard]] size_t ranges() const { return ranges_.size(); }
    [[nodiscard]] RoaringChunk form(uint64_t key = 0) const {
        return RoaringChunk::of(static_cast<uint16_t>(key), values_, ranges_.size());
    }

    void read(ByteReader& in, size_t values, bool runs) {
        if (runs) {
            for (auto left = in.read<uint16_t>(); left > 0; --left) {
                const uint32_t first = in.read<uint16_t>();
                const uint32_t last = first + in.read<uint16_t>();
                if (last > UINT16_MAX)
                    throw bad_state(in);
                add(first, last);
            }
        } else if (values <= roaring_max_list) {
            for (; values > 0; --values) {
                const auto value = in.read<uint16_t>();
                add(value, value);
            }
        } else {
            for (uint32_t base = 0; base <= UINT16_MAX; base += 64)
                for (auto word = in.read<uint64_t>(); word != 0; word &= word - 1)
                    add(base + std::countr_zero(word), base + std::countr_zero(word));
        }
        if (ranges_.empty())
            throw bad_state(in);
    }

    void write(Bytes& out) const {
        if (form().runs != 0) {
            put(out, static_cast<uint16_t>(ranges_.size()));
            for (const auto& [first, last] : ranges_)
                put(out, std::array<uint16_t, 2>{first, static_cast<uint16_t>(last - first)});
        } else if (values_ <= roaring_max_list) {
            for_each([&](uint16_t value) { put(out, value); });
        } else {
            std::array<uint8_t, roaring_bitset_bytes> bits{};
            for_each([&](uint16_t value) { bits[value / 8] |= 1U << value % 8; });
            put(out, bits);
        }
    }

private:
    using Range = std::pair<uint16_t, uint16_t>;
    std::vector<Range> ranges_;
    size_t settled_ = 0;
    size_t values_ = 0;
};

struct Bitmap {
    using Chunks = std::map<uint64_t, BitmapChunk>;

    template <class Change>
    void change(uint64_t key, Change&& apply) {
        BitmapChunk& chunk = chunks[key];
        ranges -= chunk.ranges();
        apply(chunk);
        ranges += chunk.ranges();
    }
    void add(uint64_t value) {
        change(value >> 16, [low = value & UINT16_MAX](BitmapChunk& chunk) { chunk.add(low, low); });
    }
    uint64_t settle() {
        uint64_t values = 0;
        for (const auto& entry : chunks)
            change(entry.first, [&](BitmapChunk& chunk) { values += chunk.settle(); });
        return values;
    }

    /// One 32-bit bitmap, of the values whose upper half is `high`.
    void read_roaring(ByteReader& in, uint64_t high) {
        for (const RoaringChunk& stored : read_roaring_head(in))
            change(high << 16 | stored.key,
                   [&](BitmapChunk& chunk) { chunk.read(in, stored.values, stored.runs != 0); });
    }

    static void write_roaring(Chunks::const_iterator begin, Chunks::const_iterator end, Bytes& out) {
        std::vector<RoaringChunk> forms;
        std::for_each(begin, end, [&](const auto& entry) { forms.push_back(entry.second.form(entry.first)); });
        write_roaring_head(forms, out);
        std::for_each(begin, end, [&](const auto& entry) { entry.second.write(out); });
    }

    Chunks chunks;
    size_t ranges = 0;
};

struct BitmapFamily {
    using State = Bitmap;
    static constexpr size_t max_listed = 32;

    static Buffer<uint64_t> prepare(Arguments arguments) { return load_numbers<uint64_t>(*arguments[0]); }
    void add(State& bitmap, const Buffer<uint64_t>& values, size_t row) const { bitmap.add(held(values[row])); }

    void merge(State& bitmap, ByteReader& in) const {
        const bool listed = read_is_listed(in);
        Bytes stored;
        in.read_into(stored, in.read_varint(), listed ? type->width : 1);
        ByteReader body(view(stored));
        if (listed) {
            for (size_t at = 0; at < stored.size(); at += type->width)
                bitmap.add(held(load_word(*type, {&stored[at], type->width})));
        } else if (type->width < 8) {
            bitmap.read_roaring(body, 0);
        } else {
            for (auto left = body.read<uint64_t>(); left > 0; --left)
                bitmap.read_roaring(body, body.read<uint32_t>());
        }
    }
    void skip(ByteReader& in) const {
        const bool listed = read_is_listed(in);
        in.skip(in.read_varint(), listed ? type->width : 1);
    }

    void write(State& bitmap, Bytes& out) const {
        const bool listed = bitmap.settle() <= max_listed;
        Bytes body;
        if (listed) {
            for (const auto& entry : bitmap.chunks)
                entry.second.for_each([&](uint16_t low) {
                    store(body.extend(type->width), entry.first << 16 | low); // The excess lands in the padding.
                });
        } else if (type->width < 8) {
            Bitmap::write_roaring(bitmap.chunks.begin(), bitmap.chunks.end(), body);
        } else {
            write_halves(bitmap.chunks, body);
        }
        put(out, !listed);
        write_counted(view(body), listed ? type->width : 1, out);
    }
    /// The count has the argument's type.
    void write_result(State& bitmap, Bytes& out) const {
        const uint64_t count = bitmap.settle();
        out.append(reinterpret_cast<const char*>(&count), type->width);
    }
    static uint64_t heap_bytes(const State& bitmap) {
        return bitmap.chunks.size() * 2 * sizeof(Bitmap::Chunks::value_type) + bitmap.ranges * 4;
    }

    /// Narrow types are extended to 32 bits.
    [[nodiscard]] uint64_t held(uint64_t word) const { return type->width < 8 ? word & UINT32_MAX : word; }
    static bool read_is_listed(ByteReader& in) {
        const auto kind = in.read<uint8_t>();
        if (kind > 1)
            throw bad_state(in);
        return kind == 0;
    }
    static void write_halves(const Bitmap::Chunks& chunks, Bytes& out) {
        uint64_t count = 0;
        put(out, count);
        for (auto begin = chunks.begin(); begin != chunks.end(); ++count) {
            const auto end = chunks.upper_bound(begin->first | UINT16_MAX);
            put(out, static_cast<uint32_t>(begin->first >> 16));
            Bitmap::write_roaring(std::exchange(begin, end), end, out);
        }
        store(out.data(), count);
    }

    TypePtr type;
};

OwnedFunction make_group_bitmap(const AggregateRequest& call) {
    call.require(1, [](const Type& type) { return type.is_integer() && type.width <= 8; });
    return make_function(BitmapFamily{call.arguments[0]},
                         {.result = simple_type(call.arguments[0]->id), .ignores_order = true});
}

} // namespace

AggregateEntries bitmap_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"groupBitmap", make_group_bitmap}});
    return entries;
}

} // namespace parts
