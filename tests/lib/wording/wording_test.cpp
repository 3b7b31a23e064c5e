#include "lib/wording/wording.h"

#include <doctest/doctest.h>

using namespace parts;

TEST_CASE("sizes and counts read as people write them") {
    CHECK(format_bytes(1023) == "1023 B");
    CHECK(format_bytes(3 << 19) == "1.50 MiB");
    CHECK(format_bytes(UINT64_MAX) == "16.00 EiB");
    CHECK(counted(1, "part") == "1 part");
    CHECK(counted(1234567, "index", "indexes") == "1,234,567 indexes");
}

TEST_CASE("a word for the shell is quoted only where it must be") {
    CHECK(shell_quote("data/all_1_1_0") == "data/all_1_1_0");
    CHECK(shell_quote("") == "''");
    CHECK(shell_quote("it's $HOME") == "'it'\\''s $HOME'");
}
