#include "lib/rows/sort/key_order.h"
#include "lib/rows/sort/long_runs.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace parts {
namespace {

/// Few distinct bytes make many ties, shared prefixes, NaNs and both zeros.
void add_colliding_value(Column& column, std::mt19937& chance) {
    const auto some_bytes = [&](size_t count) {
        std::string bytes(count, '\0');
        for (size_t i = 0; i < std::min<size_t>(count, 3); ++i)
            bytes[i == 0 ? chance() % count : count - i] = std::array{'\0', '\x01', '\x80', '\xFF'}[chance() % 4];
        return bytes;
    };
    switch (column.type->layout) {
    case Layout::fixed: put_bytes(column.data, some_bytes(column.type->width)); break;
    case Layout::bytes: column.push_bytes(some_bytes(chance() % 20)); break;
    case Layout::dictionary:
        put(column.data, static_cast<uint32_t>(column.children[0].size()));
        add_colliding_value(column.children[0], chance);
        break;
    case Layout::array:
        for (size_t i = chance() % 3; i != 0; --i)
            add_colliding_value(column.children[0], chance);
        column.offsets.push_back(column.children[0].size());
        break;
    case Layout::nullable: column.data.push_back(chance() % 3 == 0 ? 1 : 0); [[fallthrough]];
    case Layout::tuple:
        for (Column& child : column.children)
            add_colliding_value(child, chance);
    }
}

constexpr std::array key_types{"UInt8",
                               "Int16",
                               "Int64",
                               "Int256",
                               "UUID",
                               "Float32",
                               "Float64",
                               "BFloat16",
                               "String",
                               "FixedString(11)",
                               "Nullable(String)",
                               "Nullable(Float64)",
                               "LowCardinality(Nullable(String))",
                               "Array(Int8)",
                               "Tuple(Int8, String)"};

} // namespace

TEST_CASE("packed keys order rows as a stable sort by comparison does") {
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        std::mt19937 chance(seed);
        const size_t rows = chance() % (seed % 4 == 0 ? 2000 : 100);
        std::vector<Column> columns(1 + chance() % 3);
        Key key;
        for (Column& column : columns) {
            column = Column(parse_type(key_types[chance() % key_types.size()]));
            for (size_t row = 0; row < rows; ++row)
                add_colliding_value(column, chance);
            key.push_back({&column, chance() % 3 == 0});
        }
        std::vector<uint32_t> expected(rows);
        std::iota(expected.begin(), expected.end(), 0U);
        std::ranges::stable_sort(expected, [&](uint32_t a, uint32_t b) { return compare_keys(key, a, key, b) < 0; });
        std::vector<uint8_t> starts(rows, 1);
        for (size_t i = 1; i < rows; ++i)
            starts[i] = compare_keys(key, expected[i - 1], key, expected[i]) != 0 ? 1 : 0;

        const KeyOrder order = order_by_key(key, rows, true);
        CHECK(std::ranges::equal(order.rows, expected));
        CHECK(std::ranges::equal(order.starts_group, starts));
    }
}

TEST_CASE("sorted runs of any lengths and overlaps merge into the stable order") {
    for (unsigned seed = 0; seed < 300; ++seed) {
        CAPTURE(seed);
        std::mt19937 chance(seed);
        Column column(parse_type("UInt32"));
        for (size_t runs = 2 + chance() % 9; runs != 0; --runs) {
            auto value = static_cast<uint32_t>(chance() % 200);
            const size_t step = 1 + chance() % 8;
            for (size_t rows = 1 + chance() % (seed % 2 == 0 ? 9 : 150); rows != 0; --rows)
                put(column.data, value += chance() % step);
        }
        std::vector<uint32_t> expected(column.size());
        std::iota(expected.begin(), expected.end(), 0U);
        std::ranges::stable_sort(expected, {}, [&](uint32_t row) { return column.values<uint32_t>()[row]; });
        CHECK(std::ranges::equal(order_by_key({{&column}}, column.size(), false).rows, expected));
    }
}

TEST_CASE("sequences that take turns in long runs are merged as a sort would, unless one is not sorted") {
    size_t merges = 0;
    for (unsigned seed = 0; seed < 150; ++seed) {
        CAPTURE(seed);
        std::mt19937 chance(seed);
        std::vector<Column> values(1 + chance() % 2);
        Key of_values;
        for (Column& column : values) {
            column = Column(parse_type(key_types[chance() % key_types.size()]));
            for (size_t row = 0; row < 12; ++row)
                add_colliding_value(column, chance);
            of_values.push_back({&column, chance() % 3 == 0});
        }
        const KeyOrder ascending = order_by_key(of_values, 12, false);
        std::vector<uint32_t> rows;
        std::vector<size_t> ends;
        for (size_t sequences = 1 + chance() % 4; sequences != 0; --sequences) {
            for (const uint32_t value : ascending.rows)
                rows.insert(rows.end(), chance() % 3 == 0 ? 0 : 50 + chance() % 100, value);
            ends.push_back(rows.size());
        }
        const bool is_swapped = seed % 5 == 0 && compare_keys(of_values, rows[0], of_values, rows[ends[0] - 1]) != 0;
        if (is_swapped)
            std::swap(rows[1], rows[ends[0] - 1]);
        std::vector<Column> columns(values.size());
        Key key;
        for (size_t i = 0; i < values.size(); ++i)
            key.push_back({&(columns[i] = take(values[i], rows)), of_values[i].descending});

        const std::optional<KeyOrder> merged = merge_long_runs(key, ends, true);
        REQUIRE(merged.has_value() != is_swapped);
        if (!merged)
            continue;
        ++merges;
        const KeyOrder sorted = order_by_key(key, rows.size(), true);
        CHECK(std::ranges::equal(merged->rows, sorted.rows));
        CHECK(std::ranges::equal(merged->starts_group, sorted.starts_group));
    }
    CHECK(merges >= 120);
}

} // namespace parts
