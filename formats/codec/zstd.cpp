#include "formats/codec/method.h"

#include <memory>
#include <zstd.h>

// Must agree with ClickHouse's CompressionCodecZSTD.

namespace parts {
namespace {

/// Each thread keeps one context of each kind: setting one up costs more than a small block does.
template <class Context, Context* (*create)(), size_t (*destroy)(Context*)>
Context* thread_context() {
    thread_local const std::unique_ptr<Context, decltype(destroy)> context(create(), destroy);
    if (!context)
        throw std::bad_alloc();
    return context.get();
}

/// A second argument, kept as the variant, turns on long-range matching in a window of that many bits.
Compressor::Step bind_zstd(const CodecStep& declared, const Type* /*items*/) {
    return {.variant = static_cast<uint8_t>(codec_argument(declared, 1, 0, 31).value_or(0)),
            .level = codec_argument(declared, 0, ZSTD_minCLevel(), ZSTD_maxCLevel()).value_or(1)};
}

/// Parameters of the search for matches; 0 leaves each to the level. None changes the format.
struct Search {
    int strategy = 0;
    int step = 0;
};

size_t append_zstd(const Compressor::Step& step, Search search, std::string_view plain, Bytes& out) {
    auto* context = thread_context<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>();
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, step.level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_strategy, search.strategy);
    ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, search.step);
    if (step.variant != 0) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, step.variant);
    }
    const size_t bound = ZSTD_compressBound(plain.size());
    const size_t start = out.size();
    const size_t written = ZSTD_compress2(context, out.extend(bound), bound, plain.data(), plain.size());
    if (ZSTD_isError(written) != 0)
        throw Error::output(std::string("ZSTD cannot compress a block: ") + ZSTD_getErrorName(written),
                            "free some memory and try again");
    out.resize(start + written);
    return written;
}

/// Whether nine in ten words of 8 bytes are from 1 to 255, as the sizes of strings and arrays mostly are.
bool holds_small_words(std::string_view plain) {
    constexpr size_t tries = 100;
    size_t small = 0;
    for (size_t i = 0; i < tries; ++i)
        small += load<uint64_t>(&plain[plain.size() / 8 * i / tries * 8]) - 1 < 255 ? 1 : 0;
    return small >= tries / 10 * 9;
}

/// On small words, the search of levels 1 and 2 matches the zeros of each word with each other, and sees no further.
/// Another then writes less, and in fewer matches also faster, so a sample picks the one that writes least.
Search choose_search(const Compressor::Step& step, std::string_view plain) {
    constexpr size_t sample_bytes = 2048;
    if (step.level < 1 || step.level > 2 || step.variant != 0 || plain.size() < 16 * sample_bytes ||
        !holds_small_words(plain))
        return {};
    Bytes ignored;
    const std::string_view sample = plain.substr(plain.size() / 16 * 8, sample_bytes);
    Search best;
    size_t least = SIZE_MAX;
    for (const Search search : {Search{}, Search{.strategy = ZSTD_dfast}, Search{.step = 7}})
        if (const size_t size = append_zstd(step, search, sample, ignored); size < least) {
            least = size;
            best = search;
        }
    return best;
}

void encode_zstd(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    append_zstd(step, step.may_choose_search ? choose_search(step, plain) : Search{}, plain, out);
}

void decode_zstd(std::string_view payload, std::span<char> plain) {
    auto* context = thread_context<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>();
    if (ZSTD_decompressDCtx(context, plain.data(), plain.size(), payload.data(), payload.size()) != plain.size())
        throw bad_payload("ZSTD");
}

} // namespace

const CodecMethod zstd_codec{.name = "ZSTD",
                             .byte = 0x90,
                             .general_purpose = true,
                             .max_expansion = ZSTD_BLOCKSIZE_MAX / 4,
                             .bind = bind_zstd,
                             .encode = encode_zstd,
                             .decode = decode_zstd};

} // namespace parts
