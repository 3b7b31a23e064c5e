#include "formats/codec/block_reader.h"
#include "lib/index/kinds/bloom/bloom_filter.h"
#include "lib/index/kinds/granular.h"
#include "lib/index/kinds/tokenizer.h"
#include "lib/rows/source/part_rows.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>
#include <numeric>

using namespace parts;

namespace {

std::unique_ptr<GranuleBuilder> builder_of(const SkipIndex& index, const Block& rows, size_t begin, size_t end) {
    auto builder = dynamic_cast<const GranularIndex&>(index).make_builder(GranularIndex::Purpose::write);
    builder->add(index.values(rows), begin, end);
    return builder;
}

std::string payload_of(GranuleBuilder& builder) {
    Bytes payload;
    builder.write(payload);
    return std::string(view(payload));
}

Block indexed_rows(const Part& part, const SkipIndexDefinition& index) {
    return PartRows(part, nullptr, names_of(index.key.columns)).read(part.rows);
}

} // namespace

TEST_CASE("skip indexes are built byte for byte as ClickHouse built them") {
    const SampleTable table("indexed");
    for (const Part& part : table.parts) {
        for (const SkipIndexDefinition& index : table.definition->indexes) {
            CAPTURE(index.name);
            const std::vector<std::string> granules = build_index_granules(index, part, *table.definition);
            const bool same = std::accumulate(granules.begin(), granules.end(), std::string()) ==
                              decompress_all(part.read(*part.find_skip_index(index.name)));
            CHECK(same);
        }
    }
}

TEST_CASE("a granule that is built in pieces is the same as one built whole") {
    const SampleTable table("indexed");
    for (const SkipIndexDefinition& definition : table.definition->indexes) {
        CAPTURE(definition.name);
        const auto index = SkipIndex::bind(definition);
        const Block rows = indexed_rows(table.parts[0], definition);
        for (const size_t cut : {size_t{1}, rows.rows / 2, rows.rows - 1}) {
            const auto pieces = builder_of(*index, rows, 0, cut);
            pieces->absorb(*builder_of(*index, rows, cut, rows.rows));
            const bool same = payload_of(*pieces) == payload_of(*builder_of(*index, rows, 0, rows.rows));
            CHECK(same);
        }
    }
}

TEST_CASE("a granule covers its own rows, and that of one row does not cover all") {
    const SampleTable table("indexed");
    for (const SkipIndexDefinition& definition : table.definition->indexes) {
        CAPTURE(definition.name);
        const auto index = SkipIndex::bind(definition);
        const Block rows = indexed_rows(table.parts[0], definition);
        const auto covers_all = [&](size_t count) {
            const std::string payload = payload_of(*builder_of(*index, rows, 0, count));
            ByteReader in(payload);
            return builder_of(*index, rows, 0, rows.rows)->is_covered_by({in, {}});
        };
        CHECK(covers_all(rows.rows));
        CHECK_FALSE(covers_all(1));
    }
}

TEST_CASE("an index of an unknown kind is an obstacle, and wrong arguments are an error") {
    const auto obstacle = [](const std::string& type) {
        return skip_index_obstacle(
            bind_table("CREATE TABLE t (s String, INDEX i s TYPE " + type + ") ORDER BY s")->indexes[0]);
    };
    CHECK(obstacle("text(tokenizer = ngrams(2), preprocessor = lower(s))").empty());
    CHECK(obstacle("inverted") == "indexes of type inverted are not supported");
    CHECK(obstacle("text(tokenizer = jieba)") == "the tokenizer jieba is not known");
    CHECK(obstacle("text(tokenizer = array, stem = 1)") == "the argument stem = 1 is not known");
    CHECK_THROWS_WITH(obstacle("tokenbf_v1(0, 1, 1)"), "index i has the wrong arguments for type tokenbf_v1");
}

TEST_CASE("Bloom filters are sized as ClickHouse sizes them") {
    CHECK(bloom_shape(0.001) == BloomShape{15, 7});
    CHECK(bloom_shape(0.01) == BloomShape{10, 5});
    CHECK(bloom_shape(0.025) == BloomShape{8, 4});
    CHECK(bloom_shape(0.05) == BloomShape{7, 3});
    CHECK(bloom_shape(0.0919) == BloomShape{6, 2});
    CHECK(bloom_shape(0.23) == BloomShape{19, 13});
    CHECK(bloom_shape(0.5) == BloomShape{2, 2});
    CHECK(bloom_shape(1e-9) == BloomShape{19, 13});
}

TEST_CASE("tokenizers cut text as ClickHouse's tokens() does") {
    const auto tokens = [](std::string_view tokenizer, std::string_view text) {
        Tokens found;
        Tokenizer::create(tokenizer, {})->split(text, found);
        std::string joined;
        for (const std::string_view token : found)
            joined.append(token).append("|");
        return joined;
    };
    CHECK(tokens("splitByNonAlpha", "/a_B1 é!") == "a|B1|é|");
    CHECK(tokens("ngrams", "aébc") == "aéb|ébc|");
    CHECK(tokens("ngrams", "aé").empty());
    CHECK(tokens("splitByString", "a b,c") == "a|b,c|");
    CHECK(tokens("sparseGrams", "abcdefghi") == "abc|bcd|cde|def|cdef|efg|fgh|ghi|fghi|efghi|cdefghi|");
}
