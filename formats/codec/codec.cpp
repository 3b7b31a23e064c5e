#include "formats/codec/codec.h"

#include "formats/base/quoting.h"
#include "formats/codec/method.h"
#include "formats/codec/scratch_codec.h"
#include "formats/codec/stored_block.h"

#include <algorithm>
#include <array>
#include <cctype>

// Must agree with ClickHouse's CompressionCodecFactory and CompressionCodecMultiple.

namespace parts {
namespace {

constexpr std::array codec_methods{&lz4_codec,   &zstd_codec,         &none_codec,    &lz4hc_codec,
                                   &delta_codec, &double_delta_codec, &gorilla_codec, &t64_codec,
                                   &gcd_codec,   &fpc_codec,          &alp_codec};

constexpr uint8_t chain_method = 0x91;
/// A chain holds another only where "Default" stands for a chain.
constexpr size_t max_chain_nesting = 4;

const CodecMethod* find_method(std::string_view name) {
    // The accelerated codec writes ordinary ZSTD blocks.
    if (equal_ignoring_case(name, "ZSTD_QAT"))
        return &zstd_codec;
    const auto* found =
        std::ranges::find_if(codec_methods, [&](const CodecMethod* m) { return equal_ignoring_case(m->name, name); });
    return found == codec_methods.end() ? nullptr : *found;
}

const CodecMethod& method_of_byte(uint8_t byte) {
    for (const CodecMethod* method : codec_methods)
        if (method->byte == byte)
            return *method;
    switch (byte) {
    case 0x96: throw Error::refused("the encrypting codec AES_128_GCM_SIV is not supported");
    case 0x97: throw Error::refused("the encrypting codec AES_256_GCM_SIV is not supported");
    case 0x99: throw Error::refused("the codec DEFLATE_QPL is not supported");
    case 0x9D: throw Error::refused("the codec SZ3 is not supported");
    case 0x9E: throw Error::refused("the codec Quantized is not supported");
    case 0x9F: throw Error::refused("the codec ZXC is not supported");
    default: throw Error::refused("the codec with method byte " + std::to_string(byte) + " is not supported");
    }
}

std::string_view without_blanks(std::string_view text) {
    const size_t first = text.find_first_not_of(" \t\r\n");
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

Error bad_chain(std::string_view text) {
    return Error::usage("cannot read the codec " + quote(text.substr(0, 100)), "write it like CODEC(Delta, ZSTD(1))");
}

/// Splits at the commas outside parentheses.
std::vector<std::string> split_codec_list(std::string_view text) {
    std::vector<std::string> items;
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i <= text.size(); ++i) {
        const char c = i < text.size() ? text[i] : ',';
        depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
        if (c == ',' && depth == 0) {
            items.emplace_back(without_blanks(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    if (depth != 0 || std::ranges::any_of(items, &std::string::empty))
        throw bad_chain(text);
    return items;
}

CodecStep parse_codec_call(std::string_view text) {
    const size_t open = text.find('(');
    CodecStep step{.name = std::string(without_blanks(text.substr(0, open)))};
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (step.name.empty() || !std::ranges::all_of(step.name, is_word))
        throw bad_chain(text);
    if (open != std::string_view::npos) {
        if (text.back() != ')')
            throw bad_chain(text);
        const std::string_view inside = without_blanks(text.substr(open + 1, text.size() - open - 2));
        if (!inside.empty())
            step.arguments = split_codec_list(inside);
    }
    if (equal_ignoring_case(step.name, "Default"))
        step.name = "Default";
    else if (const CodecMethod* method = find_method(step.name); method && equal_ignoring_case(method->name, step.name))
        step.name = method->name;
    return step;
}

/// `chain` with every "Default" replaced by `fallback`.
std::vector<CodecStep> expand_default(const std::vector<CodecStep>& chain, const std::vector<CodecStep>& fallback) {
    if (chain.empty())
        return fallback;
    std::vector<CodecStep> steps;
    for (const CodecStep& step : chain) {
        if (step.name == "Default")
            steps.insert(steps.end(), fallback.begin(), fallback.end());
        else
            steps.push_back(step);
    }
    return steps;
}

void append_step(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    append_with_header(step.method, plain.size(), out, [&] { method_of_byte(step.method).encode(step, plain, out); });
}

void decode_block(std::string_view block, Bytes& plain, size_t nesting);

void decode_chain(std::string_view payload, Bytes& plain, size_t nesting) {
    const size_t count = payload.empty() ? 0 : static_cast<uint8_t>(payload[0]);
    if (count == 0 || payload.size() <= count || nesting == max_chain_nesting)
        throw bad_payload("a chain of codecs");
    thread_local std::array<std::array<Bytes, 2>, max_chain_nesting> stages;
    std::string_view block = payload.substr(1 + count);
    for (size_t left = count; left-- > 0;) {
        Bytes& target = left == 0 ? plain : stages[nesting][left % 2];
        decode_block(block, target, nesting + 1);
        block = view(target);
    }
}

void decode_block(std::string_view block, Bytes& plain, size_t nesting) {
    if (block.size() < block_header_bytes || load<uint32_t>(&block[1]) != block.size())
        throw Error::damaged("a block's header gives the wrong size");
    const auto byte = static_cast<uint8_t>(block[0]);
    const size_t plain_bytes = load<uint32_t>(&block[5]);
    const std::string_view payload = block.substr(block_header_bytes);
    if (byte == chain_method) {
        decode_chain(payload, plain, nesting);
        if (plain.size() != plain_bytes)
            throw bad_payload("a chain of codecs");
        return;
    }
    const CodecMethod& method = method_of_byte(byte);
    if (plain_bytes > max_block_bytes || plain_bytes > payload.size() * method.max_expansion)
        throw bad_payload(method.name);
    plain.resize(plain_bytes);
    method.decode(payload, {plain.data(), plain_bytes});
}

} // namespace

CodecChain CodecChain::parse(std::string_view text) {
    CodecChain chain;
    if (without_blanks(text).empty())
        return chain;
    std::vector<std::string> calls = split_codec_list(text);
    if (CodecStep outer = parse_codec_call(calls[0]); calls.size() == 1 && equal_ignoring_case(outer.name, "CODEC"))
        calls = std::move(outer.arguments);
    for (const std::string& call : calls)
        chain.steps.push_back(parse_codec_call(call));
    return chain;
}

std::string CodecChain::to_string() const {
    std::string text;
    for (const CodecStep& step : steps) {
        text += (text.empty() ? "" : ", ") + step.name;
        for (size_t i = 0; i < step.arguments.size(); ++i)
            text += (i == 0 ? "(" : ", ") + step.arguments[i];
        text += step.arguments.empty() ? "" : ")";
    }
    return "CODEC(" + (text.empty() ? "Default" : text) + ")";
}

Compressor::Compressor(const CodecChain& chain, const CodecChain& part_default, const Type* value_type) {
    for (const CodecStep& declared : expand_default(chain.steps, expand_default(part_default.steps, {{"LZ4"}}))) {
        const CodecMethod* method = find_method(declared.name);
        if (method == nullptr)
            throw Error::refused("the codec " + declared.name + " is not supported");
        if (value_type == nullptr && !method->general_purpose)
            continue;
        steps_.push_back(method->bind(declared, value_type));
        steps_.back().method = method->byte;
    }
    if (steps_.empty())
        steps_.push_back({.method = none_codec.byte});
    if (steps_.size() > UINT8_MAX)
        throw Error::usage("a chain has at most 255 codecs");
}

Compressor Compressor::like_server() const {
    Compressor result = *this;
    for (Step& step : result.steps_)
        step.may_choose_search = false;
    return result;
}

void compress_scratch(std::string_view plain, Bytes& out) {
    append_step({.method = lz4_codec.byte, .level = -30}, plain, out);
}

void Compressor::compress(std::string_view plain, Bytes& out) const {
    if (steps_.size() == 1) {
        append_step(steps_[0], plain, out);
        return;
    }
    append_with_header(chain_method, plain.size(), out, [&] {
        put(out, static_cast<uint8_t>(steps_.size()));
        for (const Step& step : steps_)
            put(out, step.method);
        thread_local std::array<Bytes, 2> stages;
        std::string_view input = plain;
        for (size_t i = 0; i + 1 < steps_.size(); ++i) {
            stages[i % 2].clear();
            append_step(steps_[i], input, stages[i % 2]);
            input = view(stages[i % 2]);
        }
        append_step(steps_.back(), input, out);
    });
}

bool Compressor::has_methods_of(std::string_view block) const {
    if (block.size() <= block_header_bytes)
        return false;
    std::string_view methods = block.substr(0, 1);
    if (static_cast<uint8_t>(block[0]) == chain_method)
        methods = block.substr(block_header_bytes + 1, static_cast<uint8_t>(block[block_header_bytes]));
    return std::ranges::equal(methods, steps_,
                              [](char byte, const Step& step) { return static_cast<uint8_t>(byte) == step.method; });
}

void decompress_block(std::string_view block, Bytes& plain) {
    decode_block(block, plain, 0);
}

std::vector<std::string> stored_method_names(std::string_view start) {
    if (start.size() < block_frame_bytes)
        return {};
    std::string_view methods = start.substr(block_checksum_bytes, 1);
    if (static_cast<uint8_t>(methods[0]) == chain_method && start.size() > block_frame_bytes)
        methods = start.substr(block_frame_bytes + 1, static_cast<uint8_t>(start[block_frame_bytes]));
    std::vector<std::string> names;
    for (const char byte : methods) {
        const auto* found = std::ranges::find(codec_methods, static_cast<uint8_t>(byte), &CodecMethod::byte);
        names.emplace_back(found != codec_methods.end() ? (*found)->name : "unknown");
    }
    return names;
}

} // namespace parts
