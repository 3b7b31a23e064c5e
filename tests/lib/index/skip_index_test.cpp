#include "lib/index/bloom_filter.h"
#include "lib/index/skip_index.h"
#include "lib/rows/source/part_rows.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

std::string build_payloads(const Part& part, const SkipIndexDefinition& index) {
    const auto values = skip_index_values(index, PartRows(part, nullptr, names_of(index.key.columns)).read(part.rows));
    const auto builder = SkipIndexBuilder::create(index);
    Bytes payloads;
    for (size_t granule = 0; granule < part.granule_count(); ++granule) {
        builder->add(values, part.granule_starts[granule], part.granule_starts[granule + 1]);
        if ((granule + 1) % index.granularity == 0 || granule + 1 == part.granule_count())
            builder->finish_granule(payloads);
    }
    return std::string(view(payloads));
}

} // namespace

TEST_CASE("skip indexes are built byte for byte as ClickHouse built them") {
    const SampleTable table("indexed");
    for (const Part& part : table.parts) {
        for (const SkipIndexDefinition& index : table.definition->indexes) {
            CAPTURE(index.name);
            const bool same =
                build_payloads(part, index) == decompress_all(part.read(*part.find_skip_index(index.name)));
            CHECK(same);
        }
    }
}

TEST_CASE("a stored granule covers its own rows and not those of an empty filter") {
    const SampleTable table("indexed");
    for (const SkipIndexDefinition& index : table.definition->indexes) {
        CAPTURE(index.name);
        const SkipIndexGranule stored = SkipIndexReader::open(table.parts[0], index)->read(0);
        CHECK(skip_granule_covers(index, stored, stored));
        SkipIndexGranule less = stored;
        for (std::string& filter : less.filters)
            filter.assign(filter.size(), '\0');
        for (Column& column : less.columns)
            column = repeat(column, 0, 2);
        CHECK(skip_granule_covers(index, less, stored) == (index.name == "too_many"));
    }
}

TEST_CASE("Bloom filters are sized as ClickHouse sizes them") {
    CHECK(bloom_shape(0.001) == BloomShape{15, 7});
    CHECK(bloom_shape(0.01) == BloomShape{10, 5});
    CHECK(bloom_shape(0.025) == BloomShape{8, 4});
    CHECK(bloom_shape(0.05) == BloomShape{7, 3});
    CHECK(bloom_shape(0.23) == BloomShape{19, 13});
    CHECK(bloom_shape(0.5) == BloomShape{2, 2});
    CHECK(bloom_shape(1e-9) == BloomShape{19, 13});
}

TEST_CASE("tokens end at ASCII punctuation, and n-grams count UTF-8 characters") {
    using Terms = std::vector<std::string_view>;
    const auto terms = [](const SkipIndexDefinition& index, std::string_view text) {
        Terms found;
        split_terms(index, text, found);
        return found;
    };
    CHECK(terms({.kind = SkipIndexKind::token_bloom}, "/a_B1 é!") == Terms{"a", "B1", "é"});
    const SkipIndexDefinition pairs{.kind = SkipIndexKind::ngram_bloom, .ngram_length = 2};
    CHECK(terms(pairs, "aéb") == Terms{"aé", "éb"});
    CHECK(terms(pairs, "é").empty());
}
