#include "formats/column/aggregate/element_form.h"

namespace parts {
namespace {

Bytes& element_scratch() {
    thread_local Bytes scratch;
    scratch.clear();
    return scratch;
}

} // namespace

std::string_view ElementForm::of_row(const Column& column, size_t row) const {
    if (kind != flat)
        return contiguous_bytes(column, row);
    Bytes& element = element_scratch();
    write_flat(column, row, element);
    return view(element);
}

std::string_view ElementForm::read(ByteReader& in) const {
    Bytes& element = element_scratch();
    in.read_into(element, kind == number ? type->width : in.read_varint());
    return view(element);
}

void ElementForm::skip(ByteReader& in, uint64_t count) const {
    if (kind == number)
        return in.skip(count, type->width);
    for (; count > 0; --count)
        in.skip(in.read_varint());
}

void ElementForm::write(std::string_view element, Bytes& out) const {
    if (kind != number)
        put_varint(out, element.size());
    put_bytes(out, element);
}

void ElementForm::write_row_binary(std::string_view element, Bytes& out) const {
    if (kind == flat) {
        ByteReader in(element);
        return flat_to_row_binary(*type, in, out);
    }
    if (type->layout != Layout::fixed)
        put_varint(out, element.size() / (type->layout == Layout::array ? type->inner()->width : 1));
    put_bytes(out, element);
}

} // namespace parts
