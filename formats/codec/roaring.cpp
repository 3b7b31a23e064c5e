#include "formats/codec/roaring.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace parts {
namespace {

constexpr uint32_t roaring_cookie = 12346;
constexpr uint32_t roaring_cookie_with_runs = 12347;
constexpr size_t roaring_max_list = 4096;
constexpr size_t roaring_bitset_bytes = 8192;
/// With runs, fewer chunks than this have no table of offsets.
constexpr size_t roaring_min_indexed = 4;

struct RoaringChunk {
    explicit RoaringChunk(std::span<const uint32_t> members) : values(members) {
        for (size_t i = 1; i < values.size(); ++i)
            runs += values[i] != values[i - 1] + 1 ? 1 : 0;
    }

    [[nodiscard]] bool prefers_runs() const { return 2 + 4 * runs < std::min(2 * values.size(), roaring_bitset_bytes); }

    void write(Bytes& out) const {
        if (prefers_runs()) {
            put(out, static_cast<uint16_t>(runs));
            for (size_t begin = 0, end = 1; begin < values.size(); begin = end++) {
                while (end < values.size() && values[end] == values[end - 1] + 1)
                    ++end;
                put(out, static_cast<uint32_t>((end - begin - 1) << 16 | (values[begin] & UINT16_MAX)));
            }
        } else if (values.size() <= roaring_max_list) {
            char* const list = out.extend(2 * values.size());
            for (size_t i = 0; i < values.size(); ++i)
                store(list + 2 * i, static_cast<uint16_t>(values[i]));
        } else {
            std::array<uint64_t, roaring_bitset_bytes / 8> bits{};
            for (const uint32_t value : values)
                bits[(value & UINT16_MAX) / 64] |= uint64_t{1} << value % 64;
            put(out, bits);
        }
    }

    std::span<const uint32_t> values;
    size_t runs = 1;
};

Error bad_roaring(const ByteReader& in) {
    return in.damaged("a Roaring bitmap is malformed");
}

void read_roaring_chunk(ByteReader& in, uint32_t high, size_t count, bool has_runs, Buffer<uint32_t>& out) {
    if (has_runs) {
        for (auto left = in.read<uint16_t>(); left > 0; --left) {
            const uint32_t first = in.read<uint16_t>();
            const uint32_t last = first + in.read<uint16_t>();
            if (last > UINT16_MAX || out.size() + (last - first) >= count)
                throw bad_roaring(in);
            for (uint32_t value = first; value <= last; ++value)
                out.push_back(high | value);
        }
    } else if (count <= roaring_max_list) {
        while (out.size() < count)
            out.push_back(high | in.read<uint16_t>());
    } else {
        for (uint32_t base = 0; base <= UINT16_MAX; base += 64)
            for (auto word = in.read<uint64_t>(); word != 0; word &= word - 1)
                out.push_back(high | (base + std::countr_zero(word)));
    }
    if (out.size() != count || std::ranges::adjacent_find(out, std::greater_equal()) != out.end())
        throw bad_roaring(in);
}

} // namespace

void write_roaring(std::span<const uint32_t> values, Bytes& out) {
    std::vector<RoaringChunk> chunks;
    while (!values.empty()) {
        const size_t count = std::ranges::upper_bound(values, values.front() | UINT16_MAX) - values.begin();
        chunks.emplace_back(values.first(count));
        values = values.subspan(count);
    }
    const size_t count = chunks.size();
    const size_t start = out.size();
    const bool has_runs = std::ranges::any_of(chunks, &RoaringChunk::prefers_runs);
    put(out, static_cast<uint32_t>(has_runs ? (count - 1) << 16 | roaring_cookie_with_runs : roaring_cookie));
    if (has_runs)
        out.append_zeros((count + 7) / 8);
    else
        put(out, static_cast<uint32_t>(count));
    const size_t headers = out.size();
    const bool indexed = !has_runs || count >= roaring_min_indexed;
    out.extend(count * (indexed ? 8 : 4));
    for (size_t i = 0; i < count; ++i) {
        const RoaringChunk& chunk = chunks[i];
        if (chunk.prefers_runs())
            out[start + 4 + i / 8] = static_cast<char>(out[start + 4 + i / 8] | 1 << i % 8);
        store(&out[headers + i * 4], static_cast<uint32_t>((chunk.values.size() - 1) << 16 | chunk.values[0] >> 16));
        if (indexed)
            store(&out[headers + (count + i) * 4], static_cast<uint32_t>(out.size() - start));
        chunk.write(out);
    }
}

void read_roaring(ByteReader& in, const std::function<void(std::span<const uint32_t>)>& visit) {
    const auto cookie = in.read<uint32_t>();
    const bool has_runs = (cookie & UINT16_MAX) == roaring_cookie_with_runs;
    if (!has_runs && cookie != roaring_cookie)
        throw bad_roaring(in);
    const size_t count = has_runs ? (cookie >> 16) + 1 : in.read<uint32_t>();
    Bytes run_flags;
    Bytes headers;
    in.read_into(run_flags, has_runs ? (count + 7) / 8 : 0);
    in.read_into(headers, count, 4);
    in.skip(!has_runs || count >= roaring_min_indexed ? count : 0, 4);
    Buffer<uint32_t> values;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t key = load<uint16_t>(&headers[i * 4]);
        if (i != 0 && key <= load<uint16_t>(&headers[i * 4 - 4]))
            throw bad_roaring(in);
        values.clear();
        read_roaring_chunk(in, key << 16, load<uint16_t>(&headers[i * 4 + 2]) + size_t{1},
                           has_runs && (run_flags[i / 8] >> i % 8 & 1) != 0, values);
        visit(values);
    }
}

} // namespace parts
