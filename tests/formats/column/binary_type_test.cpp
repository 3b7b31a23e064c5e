#include "formats/column/encodings/row_binary.h"
#include "formats/column/types/binary_type.h"

#include <doctest/doctest.h>

namespace parts {

using namespace std::string_literals;

TEST_CASE("types have the binary encoding that ClickHouse documents") {
    const std::pair<const char*, std::string> cases[] = {
        {"Bool", "\x2D"},
        {"DateTime", "\x11"},
        {"DateTime('UTC')", "\x12\x03UTC"},
        {"DateTime64(3, 'UTC')", "\x14\x03\x03UTC"},
        {"Decimal(20, 4)", "\x1B\x14\x04"},
        {"Enum16('x' = -2)", "\x18\x01\x01x\xFE\xFF"},
        {"IntervalDay", "\x22\x06"},
        {"Map(LowCardinality(String), Array(Nullable(Int8)))", "\x27\x26\x15\x1E\x23\x07"},
        {"Tuple(x UInt8)", "\x20\x01\x01x\x01"},
        {"Nested(x UInt8)", "\x2F\x01\x01x\x01"},
        {"Variant(String, UInt8)", "\x2A\x02\x15\x01"},
        {"Point", "\x2C\x05Point"},
        {"JSON(max_dynamic_paths=5, x Date, SKIP y)", "\x30\x00\x05\x20\x01\x01x\x0F\x01\x01y\x00"s},
        {"SimpleAggregateFunction(max, UInt8)", "\x2E\x03max\x00\x01\x01"s},
        {"AggregateFunction(uniqUpTo(7), UInt8)", "\x25\x00\x08uniqUpTo\x01\x01\x07\x01\x01"s},
    };
    for (const auto& [name, encoding] : cases) {
        ByteReader in(encoding);
        CHECK(read_binary_type(in)->name == name);
        CHECK(in.at_end());
        Bytes written;
        write_binary_type(*parse_type(name), written);
        CHECK(std::string(view(written)) == encoding);
    }
}

TEST_CASE("endless nesting in a Dynamic value is an error") {
    for (const std::string level : {"\x1E", "\x2B\x20"}) {
        std::string value;
        for (size_t i = 0; i < 100000; ++i)
            value += level;
        ByteReader in(value);
        CHECK_THROWS_AS(skip_value(in, *dynamic_type(32)), Error);
    }
}

} // namespace parts
