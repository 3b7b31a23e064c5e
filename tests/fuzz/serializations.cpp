// A type on the first line, a byte of layout choices, a byte that counts the rows, then a compact part's granule,
// decompressed. Whatever is read is then used as a merge and `cat` would use it.

#include "formats/column/dynamic/dynamic_structures.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/streams/serialization.h"
#include "lib/expr/value_text.h"
#include "tests/fuzz/target.h"

namespace parts {
namespace {

class OneStream final : public Streams, private Stream {
public:
    explicit OneStream(std::string_view bytes) : reader_(bytes) { compact = true; }

    Stream& get(const StreamName&) override { return *this; }
    [[nodiscard]] bool has(const StreamName&) const override { return true; }

private:
    ByteReader& in() override { return reader_; }
    Bytes& out() override { return written_; }

    ByteReader reader_;
    Bytes written_;
};

} // namespace

void fuzz(std::string_view input) {
    const TypePtr type = parse_type(take_line(input));
    const uint8_t choices = take_byte(input);
    const size_t rows = take_byte(input) % 32;
    const auto chosen = [&](int bit) { return ((choices >> bit) & 1) != 0; };
    const StreamPath path{.stream = "c", .versions = {chosen(0), chosen(1), chosen(2), chosen(3)}};
    const SparseInfo sparse{.sparse = chosen(4)};

    OneStream streams(input);
    DynamicStructures structures;
    streams.structures = chosen(5) ? nullptr : &structures;
    const SerializationPtr reader = make_serialization(type, path, streams, &sparse);
    Column column(type);
    reader->read_prefix();
    reader->read(rows, column);
    require(column.size() == rows);

    const SerializationPtr writer = make_serialization(type, path, streams, &sparse);
    writer->write_prefix();
    writer->write(column, 0, rows);

    OneStream again(input);
    const SerializationPtr splitter = make_serialization(type, path, again, &sparse);
    Column split(writer->split_type(type));
    splitter->read_prefix();
    splitter->read(rows, split);
    require(split.size() == rows);
    writer->write(split, 0, rows);

    Bytes values;
    for (size_t row = 0; row < rows; ++row) {
        write_value(column, row, values);
        format_value(column, row, TextStyle::json);
    }
}

} // namespace parts
