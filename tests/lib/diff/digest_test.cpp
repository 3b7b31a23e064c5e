#include "lib/diff/digest.h"
#include "tests/lib/rows/numbered_rows.h"

#include <doctest/doctest.h>

namespace parts {
namespace {

using Batches = std::vector<std::vector<NumberedRow>>;

std::vector<ComparedColumn> key_and_number() {
    return {{"key", simple_type(TypeId::UInt32), true}, {"number", simple_type(TypeId::UInt32)}};
}

Digest digest_of(const Batches& batches) {
    Digest all(2);
    for (const std::vector<NumberedRow>& rows : batches) {
        Digest own(2);
        own.add(numbered_block(rows), key_and_number(), {});
        all.add(own);
    }
    return all;
}

} // namespace

TEST_CASE("a digest depends on the rows, and neither on their order nor on their batches") {
    const Digest digest = digest_of({{{1, 10}, {2, 20}, {3, 30}}});
    CHECK(digest.rows == 3);
    CHECK(digest.whole_rows == digest_of({{{3, 30}}, {{2, 20}, {1, 10}}}).whole_rows);
    CHECK(digest.whole_rows != digest_of({{{1, 10}, {2, 20}, {3, 31}}}).whole_rows);
}

TEST_CASE("rows that come twice do not cancel in a digest") {
    CHECK(digest_of({{{1, 10}, {1, 10}}}).whole_rows != digest_of({{{2, 20}, {2, 20}}}).whole_rows);
}

TEST_CASE("digests name the column in which a value changed, or two changed places") {
    const Digest digest = digest_of({{{1, 10}, {2, 20}}});
    const auto differing = [&](const Batches& rows) {
        return differing_columns(digest, digest_of(rows), key_and_number());
    };
    CHECK(differing({{{1, 10}, {2, 21}}}) == std::vector<size_t>{1});
    CHECK(differing({{{1, 20}, {2, 10}}}) == std::vector<size_t>{1});
    CHECK(differing({{{1, 10}, {3, 20}}}) == std::vector<size_t>{0});
}

} // namespace parts
