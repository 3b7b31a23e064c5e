#include "formats/base/hash.h"

#include <doctest/doctest.h>

#include <array>

namespace parts {

TEST_CASE("hashes equal those that ClickHouse stores") {
    struct Vector {
        size_t length;
        std::string city, file;
    };
    const std::array<Vector, 8> vectors{{
        {0, "2b9ac064fc9df03d291ee592c340b53c", "00000000000000000000000000000000"},
        {3, "c20a85b02619dc106f0edd5cad0dc280", "a41bcc9217ee0573894aa6bea73fb2e9"},
        {8, "82861e4e98e8bfd011c67fcfa0415156", "5763de723088a4e767bb504822c26f87"},
        {16, "45f9c277e6adce17dcfec87506d69e57", "95bef78261bf9ed1f12220bf1a2735af"},
        {17, "f10f31fb30e8128137d74fc609ad72c9", "4d88f67f4524bf77825ecfc42e9ce0dd"},
        {127, "c6eecaaca0ef9c6e18a7e666ba8b8156", "5951ba7997bb48b9274169b98119d597"},
        {129, "344e348b818966942120fb266c69af5b", "0664f505463aa88c00b5264e2c32547e"},
        {5000, "500a5430e3a3edaf1cd96470b10735e1", "7d5c0b633941ac349cc36f961ee7d42d"},
    }};
    for (const Vector& vector : vectors) {
        CAPTURE(vector.length);
        std::string input;
        for (size_t i = 0; i < vector.length; ++i)
            input += static_cast<char>(i % 251);
        CHECK(to_hex(city_hash128(input)) == vector.city);
        CHECK(to_hex(file_hash(input)) == vector.file);
        FileHasher in_pieces;
        for (size_t at = 0; at < input.size(); at += 777)
            in_pieces.update(std::string_view(input).substr(at, 777));
        CHECK(to_hex(in_pieces.hash()) == vector.file);
    }
    CHECK(to_hex(sip_hash128("abc")) == "b6b415a2da966b6c685a65e54c12a353");
}

TEST_CASE("bytes in two places hash as they do in one") {
    std::string bytes;
    for (size_t i = 0; i < 900; ++i)
        bytes += static_cast<char>(mix64(i));
    for (size_t first = 0; first < 300; ++first)
        for (const size_t second : {0, 15, 255, 256, 383, 384, 385, 447, 600}) {
            const std::string head = bytes.substr(0, first);
            const std::string rest = bytes.substr(first, second);
            REQUIRE(city_hash128_of_joined(head, rest) == city_hash128(head + rest));
        }
}

} // namespace parts
