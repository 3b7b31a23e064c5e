#include "lib/index/kinds/tokenizer.h"

#include "lib/index/kinds/kinds.h"
#include "lib/index/patterns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <fmt/core.h>

namespace parts {
namespace {

constexpr bool is_ascii_letter(char c) {
    return static_cast<uint8_t>((c | 0x20) - 'a') < 26;
}

constexpr bool is_ascii_digit(char c) {
    return static_cast<uint8_t>(c - '0') < 10;
}

constexpr bool is_beyond_ascii(char c) {
    return static_cast<uint8_t>(c) >= 0x80;
}

/// Only the first byte decides, also in text that is not valid UTF-8.
size_t sequence_length(char first) {
    const auto byte = static_cast<uint8_t>(first);
    return byte < 0x80 || byte >= 0xf8 ? 1 : static_cast<size_t>(std::countl_one(byte));
}

/// Bit i tells whether byte i of eight is a word byte.
uint64_t word_byte_bits(uint64_t bytes) {
    constexpr uint64_t each = 0x0101010101010101;
    const uint64_t low = bytes & 0x7f * each;
    const auto between = [](uint64_t values, uint64_t first, uint64_t last) {
        return (values + (0x80 - first) * each) & ~(values + (0x7f - last) * each);
    };
    const uint64_t top_bits = (bytes | between(low, '0', '9') | between(low | 0x20 * each, 'a', 'z')) & 0x80 * each;
    return top_bits * 0x0002040810204081 >> 56;
}

/// splitByNonAlpha. Finds the ends of tokens 64 bytes at a time, as a branch on each byte would mostly be mispredicted.
class WordTokenizer final : public Tokenizer {
public:
    [[nodiscard]] Kind kind() const override { return Kind::words; }

    void split(std::string_view text, Tokens& out) const override {
        const char* open = nullptr;
        for (size_t base = 0; base <= text.size(); base += 64) {
            const char* const at = text.data() + base;
            const uint64_t bits = word_bits(at, std::min<size_t>(64, text.size() - base));
            const uint64_t before = bits << 1 | (open != nullptr ? 1 : 0);
            uint64_t starts = bits & ~before;
            const size_t known = out.size();
            std::string_view* token = out.extend(32);
            for (uint64_t ends = before & ~bits; ends != 0; ends &= ends - 1) {
                if (open == nullptr) {
                    open = at + std::countr_zero(starts);
                    starts &= starts - 1;
                }
                *token++ = {std::exchange(open, nullptr), at + std::countr_zero(ends)};
            }
            out.resize(known + static_cast<size_t>(token - &out[known]));
            if (starts != 0)
                open = at + std::countr_zero(starts);
        }
    }

private:
    static uint64_t word_bits(const char* at, size_t count) {
        uint64_t bits = 0;
        if (count < 8) {
            for (size_t i = 0; i < count; ++i)
                bits |= uint64_t{is_word_byte(at[i])} << i;
            return bits;
        }
        for (size_t i = 0; i + 8 < count; i += 8)
            bits |= word_byte_bits(load<uint64_t>(at + i)) << i;
        return bits | word_byte_bits(load<uint64_t>(at + count - 8)) << (count - 8);
    }
};

/// asciiCJK: words as Unicode segments ASCII text, and each other character alone.
class SegmentedWordTokenizer final : public Tokenizer {
public:
    [[nodiscard]] Kind kind() const override { return Kind::segmented_words; }

    void split(std::string_view text, Tokens& out) const override {
        for (size_t begin = 0, end = 0; begin < text.size(); begin = std::max(end, begin + 1)) {
            if (is_beyond_ascii(text[begin])) {
                end = begin + sequence_length(text[begin]);
                if (end <= text.size())
                    out.push_back(text.substr(begin, end - begin));
                continue;
            }
            for (end = begin; end < text.size() && (is_in_word(text[end]) || (end > begin && connects(text, end)));)
                ++end;
            if (const std::string_view word = text.substr(begin, end - begin); word.find_first_not_of('_') != word.npos)
                out.push_back(word);
        }
    }

private:
    static bool is_in_word(char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; }
    static bool connects(std::string_view text, size_t at) {
        if (at + 1 == text.size())
            return false;
        const bool joins_numbers = text[at] == '.' || text[at] == '\'';
        if (is_ascii_letter(text[at - 1]) && is_ascii_letter(text[at + 1]))
            return joins_numbers || text[at] == ':';
        return joins_numbers && is_ascii_digit(text[at - 1]) && is_ascii_digit(text[at + 1]);
    }
};

class NgramTokenizer final : public Tokenizer {
public:
    explicit NgramTokenizer(size_t length) : length_(length) {}

    [[nodiscard]] Kind kind() const override { return Kind::ngrams; }
    [[nodiscard]] size_t ngram_length() const override { return length_; }

    void split(std::string_view text, Tokens& out) const override {
        size_t end = 0;
        for (size_t characters = 1; characters < length_ && end < text.size(); ++characters)
            end += sequence_length(text[end]);
        size_t count = out.size();
        out.extend(text.size());
        for (size_t begin = 0; end < text.size(); begin += sequence_length(text[begin])) {
            end += sequence_length(text[end]);
            out[count++] = {text.data() + begin, std::min(end, text.size()) - begin};
        }
        out.resize(count);
    }

private:
    size_t length_;
};

/// CRC-32C of a little-endian word, without the usual inversions.
uint32_t crc32c_of_word(uint32_t crc, uint64_t word) {
    static constexpr auto tables = [] {
        std::array<std::array<uint32_t, 256>, 8> by_byte{};
        for (uint32_t value = 0; value < 256; ++value) {
            uint32_t state = value;
            for (auto& table : by_byte) {
                for (int bit = 0; bit < 8; ++bit)
                    state = state >> 1 ^ (state & 1) * 0x82f63b78;
                table[value] = state;
            }
        }
        return by_byte;
    }();
    word ^= crc;
    crc = 0;
    for (size_t i = 0; i < 8; ++i)
        crc ^= tables[7 - i][word >> 8 * i & 0xff];
    return crc;
}

/// The weight that ClickHouse gives a short gram. The last, partial word carries its length in its top byte.
uint32_t gram_weight(std::string_view gram) {
    uint32_t crc = 0;
    size_t at = 0;
    for (; at + 8 <= gram.size(); at += 8)
        crc = crc32c_of_word(crc, load<uint64_t>(gram.data() + at));
    const uint64_t rest = gram.size() - at;
    if (rest == 0)
        return crc;
    if (at != 0)
        return crc32c_of_word(crc, (load<uint64_t>(gram.end() - 8) & UINT64_MAX << 8 * (8 - rest)) | rest);
    uint64_t word = rest << 56;
    for (size_t i = 0; i < rest; ++i)
        word |= uint64_t{static_cast<uint8_t>(gram[i])} << 8 * i;
    return crc32c_of_word(crc, word);
}

/// Each short gram, of one character less than the shortest token, has a weight. A token runs from one short gram to
/// another, and both outweigh all between them.
class SparseGramTokenizer final : public Tokenizer {
public:
    SparseGramTokenizer(size_t shortest, size_t longest, size_t cutoff)
        : short_gram_(shortest - 1), longest_(longest), cutoff_(cutoff) {}

    [[nodiscard]] Kind kind() const override { return Kind::sparse_grams; }

    void split(std::string_view text, Tokens& out) const override {
        // The short grams are found in place, and dropped when the tokens are known.
        const size_t first = out.size();
        NgramTokenizer(short_gram_).split(text, out);
        const size_t grams = out.size() - first;
        struct Start {
            size_t gram;
            uint32_t weight;
        };
        Buffer<Start> starts; // By falling weight.
        for (size_t gram = 0; gram < grams; ++gram) {
            const std::string_view last = out[first + gram];
            const uint32_t weight = gram_weight(last);
            while (!starts.empty()) {
                const Start start = starts.back();
                const size_t characters = gram - start.gram + short_gram_;
                if (characters >= cutoff_ && characters <= longest_)
                    out.push_back({out[first + start.gram].begin(), last.end()});
                if (start.weight <= weight)
                    starts.resize(starts.size() - 1);
                if (start.weight >= weight)
                    break;
            }
            starts.push_back({gram, weight});
        }
        std::copy(out.begin() + first + grams, out.end(), out.begin() + first);
        out.resize(out.size() - grams);
    }

private:
    size_t short_gram_, longest_, cutoff_;
};

/// splitByString. Of several separators that start at one place, the first in the list counts.
class SeparatorTokenizer final : public Tokenizer {
public:
    explicit SeparatorTokenizer(std::vector<std::string> separators) : separators_(std::move(separators)) {
        for (const std::string& separator : separators_)
            starts_separator_[static_cast<uint8_t>(separator.front())] = true;
    }

    [[nodiscard]] Kind kind() const override { return Kind::separated; }

    void split(std::string_view text, Tokens& out) const override {
        size_t begin = 0;
        for (size_t at = 0; at < text.size();) {
            const size_t length = starts_separator_[static_cast<uint8_t>(text[at])] ? separator_at(text.substr(at)) : 0;
            if (length != 0 && at > begin)
                out.push_back(text.substr(begin, at - begin));
            at += std::max<size_t>(length, 1);
            begin = length != 0 ? at : begin;
        }
        if (begin < text.size())
            out.push_back(text.substr(begin));
    }

private:
    [[nodiscard]] size_t separator_at(std::string_view rest) const {
        for (const std::string& separator : separators_)
            if (rest.starts_with(separator))
                return separator.size();
        return 0;
    }

    std::vector<std::string> separators_;
    std::array<bool, 256> starts_separator_{};
};

class WholeTokenizer final : public Tokenizer {
public:
    [[nodiscard]] Kind kind() const override { return Kind::whole; }
    void split(std::string_view text, Tokens& out) const override {
        if (!text.empty())
            out.push_back(text);
    }
};

/// 0 for what is no number.
uint64_t length_argument(const AstList& arguments, size_t position, uint64_t otherwise) {
    return position < arguments.size() ? literal_number<uint64_t>(*arguments[position]).value_or(0) : otherwise;
}

// Each gives null for arguments that it does not know.

template <class Plain>
TokenizerPtr make_plain_tokenizer(const AstList& arguments) {
    return arguments.empty() ? std::make_shared<Plain>() : nullptr;
}

TokenizerPtr make_ngram_tokenizer(const AstList& arguments) {
    const uint64_t length = length_argument(arguments, 0, 3);
    return length != 0 && arguments.size() <= 1 ? std::make_shared<NgramTokenizer>(length) : nullptr;
}

TokenizerPtr make_sparse_gram_tokenizer(const AstList& arguments) {
    const uint64_t shortest = length_argument(arguments, 0, 3);
    const uint64_t longest = length_argument(arguments, 1, 100);
    const uint64_t cutoff = length_argument(arguments, 2, shortest);
    const bool is_valid = arguments.size() <= 3 && 3 <= shortest && shortest <= cutoff && cutoff <= longest;
    return is_valid ? std::make_shared<SparseGramTokenizer>(shortest, longest, cutoff) : nullptr;
}

TokenizerPtr make_separator_tokenizer(const AstList& arguments) {
    if (arguments.empty())
        return std::make_shared<SeparatorTokenizer>(std::vector<std::string>{" "});
    if (arguments.size() > 1 || !arguments[0]->is_call("array") || arguments[0]->arguments.empty())
        return nullptr;
    std::vector<std::string> separators;
    for (const AstPtr& separator : arguments[0]->arguments) {
        if (separator->literal != LiteralKind::string || separator->text.empty())
            return nullptr;
        separators.push_back(separator->text);
    }
    return std::make_shared<SeparatorTokenizer>(std::move(separators));
}

struct TokenizerEntry {
    std::string_view name, other_name;
    TokenizerPtr (*make)(const AstList&);
};

constexpr auto tokenizers = std::to_array<TokenizerEntry>({
    {"splitByNonAlpha", "tokenbf_v1", make_plain_tokenizer<WordTokenizer>},
    {"asciiCJK", "unicodeWord", make_plain_tokenizer<SegmentedWordTokenizer>},
    {"ngrams", "ngrambf_v1", make_ngram_tokenizer},
    {"sparseGrams", "sparse_grams", make_sparse_gram_tokenizer},
    {"splitByString", "splitByString", make_separator_tokenizer},
    {"array", "array", make_plain_tokenizer<WholeTokenizer>},
});

} // namespace

bool is_word_byte(char byte) {
    return is_ascii_letter(byte) || is_ascii_digit(byte) || is_beyond_ascii(byte);
}

TokenizerPtr Tokenizer::create(std::string_view name, const AstList& arguments) {
    const auto* const entry = std::ranges::find_if(
        tokenizers, [&](const TokenizerEntry& known) { return name == known.name || name == known.other_name; });
    if (entry == tokenizers.end())
        throw Error::refused(fmt::format("the tokenizer {} is not known", name));
    TokenizerPtr tokenizer = entry->make(arguments);
    if (!tokenizer)
        throw Error::refused(fmt::format("these arguments of the tokenizer {} are not known", name));
    return tokenizer;
}

std::vector<std::string> Tokenizer::substring_tokens(std::string_view piece, bool open_left, bool open_right) const {
    const bool has_words = kind() == Kind::words || kind() == Kind::segmented_words;
    Tokens tokens;
    split(piece, tokens);
    std::vector<std::string> whole;
    for (const std::string_view token : tokens) {
        // A word that touches an open end may be part of a longer one.
        const bool is_cut = (open_left && token.begin() == piece.begin()) || (open_right && token.end() == piece.end());
        if (!has_words || !is_cut)
            whole.emplace_back(token);
    }
    return whole;
}

std::vector<std::string> Tokenizer::pattern_tokens(std::string_view pattern) const {
    std::vector<std::string> tokens;
    if (kind() == Kind::sparse_grams) {
        tokens = substring_tokens(pattern, true, true);
        std::erase_if(tokens, [](const std::string& token) { return token.find_first_of("%_\\") != token.npos; });
        return tokens;
    }
    const std::vector<std::string> pieces = split_like_pattern(pattern).pieces;
    // A character that is a token by itself is whole even beside a wildcard.
    const auto stands_alone = [this](char end) { return kind() == Kind::segmented_words && is_beyond_ascii(end); };
    for (size_t i = 0; i < pieces.size(); ++i) {
        const std::string& piece = pieces[i];
        if (!piece.empty())
            std::ranges::move(substring_tokens(piece, i > 0 && !stands_alone(piece.front()),
                                               i + 1 < pieces.size() && !stands_alone(piece.back())),
                              std::back_inserter(tokens));
    }
    return tokens;
}

} // namespace parts
