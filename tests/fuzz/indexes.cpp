// A byte that picks a parser, then a piece of a text index, a column's statistics, or text to cut into tokens.

#include "lib/index/kinds/text/dictionary.h"
#include "lib/index/kinds/tokenizer.h"
#include "lib/index/statistics/column_summary.h"
#include "tests/fuzz/target.h"

#include <algorithm>

namespace parts {
namespace {

void fuzz_postings(PostingForm form, ByteReader& in) {
    std::vector<uint32_t> rows, again;
    const auto gather_into = [](std::vector<uint32_t>& out) {
        return [&out](Postings some) {
            if (out.size() > 1'000'000)
                throw Error::refused("enough rows");
            out.insert(out.end(), some.begin(), some.end());
        };
    };
    read_postings(form, 7, in, gather_into(rows));
    require(std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end());
    if (rows.empty())
        return;
    Bytes written;
    write_postings(form, rows, written);
    ByteReader back(view(written));
    read_postings(form, rows.size(), back, gather_into(again));
    require(again == rows);
}

void fuzz_dictionary_block(ByteReader& in) {
    TokenEntry entry;
    for (size_t left = read_block_tokens(in).size(); left > 0; --left)
        entry.read(in);
}

void fuzz_statistics(std::string_view input) {
    ByteReader head(input), in(input);
    const StatisticSet kinds = read_statistics_kinds(head);
    const SummaryShape shape(parse_type(head.read_string()), kinds);
    if (const auto stored = ColumnSummary::read(shape, in)) {
        ColumnSummary total(shape);
        total.absorb(*stored);
        Bytes written;
        total.write(written);
        ByteReader back(view(written));
        require(ColumnSummary::read(shape, back).has_value());
    }
}

void fuzz_tokenizers(std::string_view text) {
    for (const char* name : {"splitByNonAlpha", "asciiCJK", "ngrams", "sparseGrams", "splitByString", "array"}) {
        const TokenizerPtr tokenizer = Tokenizer::create(name, {});
        Tokens tokens;
        tokenizer->split(text, tokens);
        for (const std::string_view token : tokens)
            require(!token.empty() && token.begin() >= text.begin() && token.end() <= text.end());
        for (const std::string& token : tokenizer->pattern_tokens(text))
            require(!token.empty());
    }
}

} // namespace

void fuzz(std::string_view input) {
    const uint8_t parser = take_byte(input);
    ByteReader in(input);
    switch (parser) {
    case 'h': TextHeader::read(in); return;
    case 'd': return fuzz_dictionary_block(in);
    case 'v': return fuzz_postings(PostingForm::varints, in);
    case 'r': return fuzz_postings(PostingForm::roaring, in);
    case 'b': return fuzz_postings(PostingForm::bitpacked_with_index, in);
    case 's': return fuzz_statistics(input);
    default: return fuzz_tokenizers(input);
    }
}

} // namespace parts
