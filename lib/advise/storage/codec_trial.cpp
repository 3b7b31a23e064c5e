#include "lib/advise/storage/codec_trial.h"

#include "formats/codec/stored_block.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace parts {
namespace {

constexpr size_t screened_bytes = 384 << 10;

/// The faster of two, since the first may wait for memory or for another process.
double seconds_to_decode(std::string_view block, Bytes& plain) {
    double seconds = 0;
    for (int attempt = 0; attempt < 2; ++attempt) {
        const auto started = std::chrono::steady_clock::now();
        decompress_block(block, plain);
        const double taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
        seconds = attempt == 0 ? taken : std::min(seconds, taken);
    }
    return seconds;
}

} // namespace

ByteReader& CodecTrial::SampleStream::in() {
    throw std::logic_error("a stream that is being written cannot be read");
}

CodecTrial::CodecTrial(const ColumnSample& sample, const ColumnSample& dictionaries, const OutputColumn& column,
                       const PartLayout& layout, uint64_t granule_rows, DynamicStructures& source_structures)
    : column_(column), layout_(layout) {
    compact = layout.marks.is_compact();
    structures = &source_structures;
    settings = &layout_.dynamic;
    for (const auto& [partition, rows] : sample) {
        const auto keys = compact ? dictionaries.end() : dictionaries.find(partition);
        // A compact part starts every stream anew in each granule.
        const size_t step = compact ? granule_rows : rows.size();
        for (size_t begin = 0; begin < rows.size(); begin += step)
            write_part(rows, keys != dictionaries.end() ? &keys->second : nullptr, begin,
                       std::min(begin + step, rows.size()), granule_rows);
    }
    structures = nullptr;
}

/// The keys stay in the dictionary, and their rows are taken back.
void CodecTrial::fill_dictionary(Serialization& serialization, const Column& keys) {
    serialization.write(keys, 0, keys.size());
    for (auto& [name, stream] : streams_)
        stream.plain.resize(stream.plain.size() - stream.open_bytes());
}

void CodecTrial::write_part(const Column& rows, const Column* keys, size_t begin, size_t end, uint64_t granule_rows) {
    const SerializationPtr serialization =
        make_serialization(column_.type, column_path(column_.name, layout_.versions, false), *this, &column_.form);
    serialization->write_prefix();
    if (keys != nullptr)
        fill_dictionary(*serialization, *keys);
    for (; begin < end; begin += granule_rows) {
        std::map<const SampleStream*, size_t> before;
        for (const auto& [name, stream] : streams_)
            before[&stream] = stream.plain.size();
        serialization->write(rows, begin, std::min<size_t>(begin + granule_rows, end));
        for (const std::function<void()>& release_rows : at_granule_end)
            release_rows();
        for (auto& [name, stream] : streams_)
            stream.is_per_part = stream.is_per_part && stream.plain.size() == before[&stream];
        close_blocks(column_.blocks.min);
    }
    if (!compact)
        serialization->write_suffix();
    at_granule_end.clear();
    close_blocks(1);
}

Stream& CodecTrial::get(const StreamName& name) {
    const auto [entry, is_new] = streams_.try_emplace(name.name);
    if (is_new)
        entry->second.is_per_part = !compact;
    if (name.value_type)
        entry->second.value_type = name.value_type;
    return entry->second;
}

void CodecTrial::close_blocks(size_t least_bytes) {
    for (auto& [name, stream] : streams_) {
        while (stream.open_bytes() > column_.blocks.max)
            stream.block_ends.push_back(stream.plain.size() - stream.open_bytes() + column_.blocks.max);
        if (stream.open_bytes() >= least_bytes)
            stream.block_ends.push_back(stream.plain.size());
    }
}

uint64_t CodecTrial::plain_bytes() const {
    uint64_t bytes = 0;
    for (const auto& [name, stream] : streams_)
        bytes += stream.plain.size();
    return bytes;
}

TrialResult CodecTrial::compress(const CodecChain& codec, SampleScale scale, bool is_thorough) const {
    const size_t stride = is_thorough ? 1 : plain_bytes() / screened_bytes + 1;
    TrialResult total;
    Bytes block;
    Bytes decoded;
    for (const auto& [name, stream] : streams_) {
        const Compressor compressor = Compressor(codec, layout_.default_codec, stream.value_type.get()).like_server();
        TrialResult own;
        size_t tried_bytes = 0;
        const size_t blocks = stream.block_ends.size();
        for (size_t i = std::min(stride, blocks) / 2; i < blocks; i += stride) {
            const size_t begin = i == 0 ? 0 : stream.block_ends[i - 1];
            block.clear();
            compressor.compress(view(stream.plain).substr(begin, stream.block_ends[i] - begin), block);
            tried_bytes += stream.block_ends[i] - begin;
            own.bytes += static_cast<double>(block_checksum_bytes + block.size());
            own.decoding_seconds += is_thorough ? seconds_to_decode(view(block), decoded) : 0;
        }
        const double factor = (stream.is_per_part ? scale.partitions : scale.rows) *
                              static_cast<double>(stream.plain.size()) /
                              static_cast<double>(std::max<size_t>(tried_bytes, 1));
        total.bytes += own.bytes * factor;
        total.decoding_seconds += own.decoding_seconds * factor;
    }
    return total;
}

double CodecTrial::screen(const CodecChain& codec, SampleScale scale) const {
    return compress(codec, scale, false).bytes;
}

TrialResult CodecTrial::measure(const CodecChain& codec, SampleScale scale) const {
    return compress(codec, scale, true);
}

} // namespace parts
