#include "lib/index/mark_search.h"

#include <algorithm>
#include <doctest/doctest.h>

namespace parts {
namespace {

Column int32_keys(const std::vector<int32_t>& values) {
    Column column(simple_type(TypeId::Int32));
    std::ranges::copy(values, column.extend<int32_t>(values.size()).begin());
    return column;
}

/// Searches five granules of the key (a, b).
FoundMarks search_sample_index(const std::string& condition, double unique_ratio = 0.9) {
    const TypePtr type = simple_type(TypeId::Int32);
    const Scope scope = scope_of({{"a", type}, {"b", type}, {"c", type}});
    const Filter filter({bind_expression(condition, scope)}, scope);
    const KeyCondition key(filter, {column_expr("a", type), column_expr("b", type)});
    const SparseIndex index = SparseIndex::of({int32_keys({1, 1, 1, 2, 5, 5}), int32_keys({0, 10, 20, 5, 0, 9})},
                                              {0, 4, 8, 12, 16, 20}, unique_ratio);
    return search_marks(index, {.key = &key});
}

TEST_CASE("a search selects the granules whose keys can match") {
    const std::pair<std::string, MarkRanges> cases[] = {
        {"a = 1 AND b = 10", {{0, 2}}}, // A key on a mark may also end the granule before.
        {"a = 1 AND b > 10", {{1, 3}}},     {"a > 5", {}},         {"b = 15", {{1, 4}}},  {"a IN (0, 3)", {{3, 4}}},
        {"NOT (a = 1 OR a = 5)", {{2, 4}}}, {"-a < -2", {{3, 5}}}, {"a < 1.5", {{0, 3}}}, {"a % 2 = 0", {{0, 5}}},
        {"a = 3 OR c = 1", {{0, 5}}},
    };
    for (const auto& c : cases) {
        CAPTURE(c.first);
        CHECK(search_sample_index(c.first).selected == c.second);
    }
}

TEST_CASE("a column after a nearly unique one is not used") {
    CHECK(search_sample_index("a = 1 AND b = 25").selected == MarkRanges{{2, 3}});
    CHECK(search_sample_index("a = 1 AND b = 25", 0.3).selected == MarkRanges{{0, 3}});
}

TEST_CASE("granules are exact only if the key decides the whole filter") {
    CHECK(search_sample_index("a = 1").exact == MarkRanges{{0, 2}});
    CHECK(search_sample_index("a = 1 AND c = 1").exact.empty());
    CHECK(search_sample_index("a IN (1, 2)").exact.empty());
}

TEST_CASE("ranges are subtracted") {
    CHECK(subtract_ranges({{0, 5}, {7, 9}}, {{1, 2}, {4, 8}}) == MarkRanges{{0, 1}, {2, 4}, {8, 9}});
}

} // namespace
} // namespace parts
