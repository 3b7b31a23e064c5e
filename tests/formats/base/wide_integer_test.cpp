#include "formats/base/wide_integer.h"

#include <doctest/doctest.h>

#include <random>

namespace parts {

TEST_CASE("wide integers compute as the machine's 128 bits do") {
    std::mt19937_64 random(7);
    const auto draw = [&] {
        const auto bits = static_cast<__int128_t>(__uint128_t{random()} << 64 | random());
        return bits >> (1 + random() % 126);
    };
    const auto wide = [](__int128_t value) { return Int512::load({reinterpret_cast<const char*>(&value), 16}, true); };
    for (int round = 0; round < 500; ++round) {
        const __int128_t a = draw();
        const __int128_t b = draw() | 1;
        const size_t bits = random() % 128;
        CHECK(wide(a) + wide(b) == wide(a + b));
        CHECK(wide(a) - wide(b) == wide(a - b));
        CHECK(wide(a) / wide(b) == wide(a / b));
        CHECK(wide(a) % wide(b) == wide(a % b));
        CHECK(wide(a) * wide(b) * wide(b) / wide(b) / wide(b) == wide(a));
        CHECK((wide(a) << 200 >> (200 + bits)) == wide(a >> bits));
        CHECK((wide(a) < wide(b)) == (a < b));
    }
}

TEST_CASE("wide integers convert to and from text and floats") {
    const Int512 power = Int512::of(1) << 200;
    CHECK((-power).to_string() == "-1606938044258990275541962092341162602522202993782792835301376");
    CHECK(Int512{}.to_string() == "0");
    CHECK(power.to_double() == 0x1p200);
    // Just above a tie, by a bit that ClickHouse's first rounding to 64 bits loses.
    CHECK(((Int512::of(1) << 100) + (Int512::of(1) << 47) + Int512::of(1)).to_double() == 0x1p100);
    CHECK(Int512::from_double(-0x1p200) == -power);
    CHECK(Int512::from_double(-2.75) == Int512::of(-2));
}

} // namespace parts
