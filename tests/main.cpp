#include "formats/base/context.h"

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

int main(int argc, char** argv) {
    const parts::Context context({.threads = 3});
    return doctest::Context(argc, argv).run();
}
