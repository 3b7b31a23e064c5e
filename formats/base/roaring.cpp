#include "formats/base/roaring.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace parts {
namespace {

constexpr uint32_t roaring_cookie = 12346;
constexpr uint32_t roaring_cookie_with_runs = 12347;
/// With runs, fewer chunks than this have no table of offsets.
constexpr size_t roaring_min_indexed = 4;

void write_roaring_chunk(const RoaringChunk& chunk, std::span<const uint32_t> values, Bytes& out) {
    if (chunk.runs != 0) {
        put(out, static_cast<uint16_t>(chunk.runs));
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

void write_roaring_head(std::span<const RoaringChunk> chunks, Bytes& out) {
    const size_t count = chunks.size();
    const size_t start = out.size();
    const bool has_runs = std::ranges::any_of(chunks, &RoaringChunk::runs);
    put(out, static_cast<uint32_t>(has_runs ? (count - 1) << 16 | roaring_cookie_with_runs : roaring_cookie));
    if (has_runs)
        out.append_zeros((count + 7) / 8);
    else
        put(out, static_cast<uint32_t>(count));
    for (size_t i = 0; i < count; ++i) {
        if (chunks[i].runs != 0)
            out[start + 4 + i / 8] = static_cast<char>(out[start + 4 + i / 8] | 1 << i % 8);
        put(out, static_cast<uint32_t>((chunks[i].values - 1) << 16 | chunks[i].key));
    }
    if (has_runs && count < roaring_min_indexed)
        return;
    size_t offset = out.size() - start + 4 * count;
    for (const RoaringChunk& chunk : chunks) {
        put(out, static_cast<uint32_t>(offset));
        offset += chunk.runs != 0 ? 2 + 4 * chunk.runs : std::min(2 * chunk.values, roaring_bitset_bytes);
    }
}

std::vector<RoaringChunk> read_roaring_head(ByteReader& in) {
    const auto cookie = in.read<uint32_t>();
    const bool has_runs = (cookie & UINT16_MAX) == roaring_cookie_with_runs;
    if (!has_runs && cookie != roaring_cookie)
        throw bad_roaring(in);
    const size_t count = has_runs ? (cookie >> 16) + 1 : in.read<uint32_t>();
    Bytes run_flags;
    in.read_into(run_flags, has_runs ? (count + 7) / 8 : 0);
    std::vector<RoaringChunk> chunks;
    for (size_t i = 0; i < count; ++i) {
        const auto [key, more_values] = in.read<std::array<uint16_t, 2>>();
        if (i != 0 && key <= chunks.back().key)
            throw bad_roaring(in);
        chunks.push_back({key, more_values + size_t{1}, has_runs && (run_flags[i / 8] >> i % 8 & 1) != 0 ? 1U : 0U});
    }
    in.skip(!has_runs || count >= roaring_min_indexed ? count : 0, 4);
    return chunks;
}

void write_roaring(std::span<const uint32_t> values, Bytes& out) {
    std::vector<RoaringChunk> chunks;
    for (auto rest = values; !rest.empty(); rest = rest.subspan(chunks.back().values)) {
        const size_t count = std::ranges::upper_bound(rest, rest.front() | UINT16_MAX) - rest.begin();
        size_t runs = 1;
        for (size_t i = 1; i < count; ++i)
            runs += rest[i] != rest[i - 1] + 1 ? 1 : 0;
        chunks.push_back(RoaringChunk::of(static_cast<uint16_t>(rest.front() >> 16), count, runs));
    }
    write_roaring_head(chunks, out);
    for (const RoaringChunk& chunk : chunks) {
        write_roaring_chunk(chunk, values.first(chunk.values), out);
        values = values.subspan(chunk.values);
    }
}

void read_roaring(ByteReader& in, const std::function<void(std::span<const uint32_t>)>& visit) {
    Buffer<uint32_t> values;
    for (const RoaringChunk& chunk : read_roaring_head(in)) {
        values.clear();
        read_roaring_chunk(in, uint32_t{chunk.key} << 16, chunk.values, chunk.runs != 0, values);
        visit(values);
    }
}

} // namespace parts
