// A method byte, two bytes of plain size, then a payload: a block as it is once its checksum has been verified.

#include "formats/codec/codec.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    Bytes block, plain;
    put(block, take_byte(input));
    uint32_t plain_size = take_byte(input);
    plain_size += take_byte(input) * 256U;
    put(block, static_cast<uint32_t>(block_header_bytes + input.size()));
    put(block, plain_size);
    put_bytes(block, input);
    decompress_block(view(block), plain);
    require(plain.size() == plain_size);
}
