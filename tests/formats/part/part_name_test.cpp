#include "formats/part/part_name.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

PartName named(std::string_view text, int format_version = 1) {
    return PartName::parse(text, format_version).value();
}

} // namespace

TEST_CASE("a part's name prints as it parses") {
    for (const std::string text :
         {"all_1_1_0", "202401_3_9_2_14", "-5-20240101_0_0_0", "patch-9834becdf7e2e15ad7c410ffd6a5a63c-all_3_3_0_2"})
        CHECK(named(text).to_string() == text);
    CHECK(named("20200105_20200109_1_4_1", 0).to_string() == "20200105_20200109_1_4_1");
    CHECK(named("20200105_20200109_1_4_1", 0).partition == "202001");
    CHECK(named("patch-9834becdf7e2e15ad7c410ffd6a5a63c-1-2_3_3_0_2").patched_partition() == "1-2");
    CHECK(named("all_3_9_2").data_version() == 3);
    CHECK(named("all_3_9_2_14").data_version() == 14);
}

TEST_CASE("what is not a part's name does not parse") {
    for (const char* text : {"", "detached", "all_1_1", "all_2_1_0", "all_1_1_0_", "all_1_1_x", "_1_1_0", "a/b_1_1_0",
                             "all_1_1_0_1_1", "all_1_99999999999999999999_0"}) {
        CAPTURE(text);
        CHECK_FALSE(PartName::parse(text));
    }
}

TEST_CASE("parts cover, intersect or stand apart") {
    const struct {
        const char *outer, *inner;
        bool covers, intersects;
    } cases[] = {
        {"all_1_5_1", "all_2_2_0", true, false},        {"all_1_5_1", "all_6_6_0", false, false},
        {"202401_1_5_1", "202402_2_2_0", false, false}, {"all_1_5_1_7", "all_1_5_1", true, false},
        {"all_1_5_1", "all_1_5_1_7", false, false},     {"all_1_5_1", "all_4_8_1", false, true},
        {"all_1_5_1", "all_2_3_1", false, true},        {"all_1_5_2", "all_2_2_0_9", false, true},
    };
    for (const auto& c : cases) {
        CAPTURE(c.outer);
        CAPTURE(c.inner);
        CHECK(named(c.outer).covers(named(c.inner)) == c.covers);
        CHECK(named(c.outer).intersects(named(c.inner)) == c.intersects);
    }
}

TEST_CASE("a merge is named after its sources") {
    PartName merged = named("all_3_4_2");
    for (const char* source : {"all_1_2_1_6", "all_3_4_2", "all_7_7_0"})
        merged.absorb(named(source));
    CHECK(merged.to_string() == "all_1_7_3_6");
}

TEST_CASE("a detached part's name gives its reason") {
    const struct {
        const char *text, *reason, *part;
    } cases[] = {
        {"all_1_1_0", "", "all_1_1_0"},
        {"broken_202401_1_1_0", "broken", "202401_1_1_0"},
        {"ignored_1_2_2_0", "ignored", "1_2_2_0"},
        {"broken-on-start_all_1_5_1_7_try2", "broken-on-start", "all_1_5_1_7"},
        {"tmp_merge_all_1_5_1", "tmp_merge", "all_1_5_1"},
    };
    for (const auto& c : cases) {
        CAPTURE(c.text);
        const DetachedName name = DetachedName::parse(c.text).value();
        CHECK(name.reason == c.reason);
        CHECK(name.part.to_string() == c.part);
    }
    CHECK_FALSE(DetachedName::parse("20200105_20200109_1_1_0"));
}
