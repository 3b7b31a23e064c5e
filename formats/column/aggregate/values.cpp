#include "formats/column/aggregate/values.h"

#include "formats/base/hash.h"
#include "formats/column/encodings/row_binary.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parts {
namespace {

template <class T>
int order_of(T a, T b) {
    return static_cast<int>(b < a) - static_cast<int>(a < b);
}

template <class Stored, class Number>
void convert_all(const Column& column, Buffer<Number>& numbers) {
    std::ranges::transform(column.values<Stored>(), numbers.begin(), [](Stored x) { return static_cast<Number>(x); });
}

template <class Unsigned>
void extend_all(const Column& column, Buffer<uint64_t>& words) {
    if (column.type->stored_signed())
        convert_all<std::make_signed_t<Unsigned>>(column, words);
    else
        convert_all<Unsigned>(column, words);
}

std::string_view without_length(std::string_view string) {
    ByteReader in(string);
    in.read_varint();
    return in.buffered();
}

Bytes& value_scratch() {
    thread_local Bytes scratch;
    scratch.clear();
    return scratch;
}

} // namespace

uint64_t load_word(const Type& type, std::string_view bytes) {
    const bool is_signed = type.stored_signed();
    if (bytes.size() >= sizeof(uint64_t))
        return load<uint64_t>(bytes.data());
    if (bytes.size() == sizeof(uint32_t))
        return is_signed ? static_cast<uint64_t>(load<int32_t>(bytes.data())) : load<uint32_t>(bytes.data());
    return Int256::load(bytes, is_signed).words[0];
}

double load_double(const Type& type, std::string_view bytes) {
    switch (type.id) {
    case TypeId::Float64: return load<double>(bytes.data());
    case TypeId::Float32: return load<float>(bytes.data());
    case TypeId::BFloat16: return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes.data())} << 16);
    default: break;
    }
    const double integer = Int256::load(bytes, type.stored_signed()).to_double(type.stored_signed());
    return type.scale == 0 ? integer : integer / std::pow(10.0, type.scale);
}

template <class Number>
Buffer<Number> load_numbers(const Column& column) {
    const Type& type = *column.type;
    Buffer<Number> numbers(column.size());
    if constexpr (std::is_same_v<Number, uint64_t>) {
        switch (type.width) {
        case 1: extend_all<uint8_t>(column, numbers); return numbers;
        case 2: extend_all<uint16_t>(column, numbers); return numbers;
        case 4: extend_all<uint32_t>(column, numbers); return numbers;
        case 8: extend_all<uint64_t>(column, numbers); return numbers;
        default: break;
        }
    }
    for (size_t row = 0; row < numbers.size(); ++row) {
        if constexpr (std::is_same_v<Number, uint64_t>)
            numbers[row] = load_word(type, column.bytes_at(row));
        else if constexpr (std::is_same_v<Number, Int256>)
            numbers[row] = Int256::load(column.bytes_at(row), type.stored_signed());
        else
            numbers[row] = static_cast<Number>(load_double(type, column.bytes_at(row)));
    }
    return numbers;
}

template Buffer<uint64_t> load_numbers(const Column&);
template Buffer<Int256> load_numbers(const Column&);
template Buffer<double> load_numbers(const Column&);
template Buffer<float> load_numbers(const Column&);

TypePtr sum_type(const TypePtr& type) {
    if (type->id == TypeId::Decimal)
        return decimal_type(type->width > 16 ? 76 : 38, type->scale);
    if (type->is_float())
        return simple_type(TypeId::Float64);
    if (!type->is_integer())
        return type;
    if (type->width > 8)
        return simple_type(type->id);
    return simple_type(type->is_signed_integer() ? TypeId::Int64 : TypeId::UInt64);
}

bool fits_in_nullable(const Type& type) {
    return type.id < TypeId::Nullable || type.id == TypeId::Tuple;
}

bool is_basic_number(const Type& type) {
    return type.is_integer() || type.is_float() || type.is_enum() || type.id == TypeId::Date ||
           type.id == TypeId::DateTime;
}

bool is_contiguous(const Type& type) {
    return type.layout == Layout::fixed || type.id == TypeId::String ||
           (type.id == TypeId::Array && type.inner()->layout == Layout::fixed);
}

std::string_view contiguous_bytes(const Column& column, size_t row) {
    if (column.type->layout != Layout::array)
        return column.bytes_at(row);
    const Column& items = column.children[0];
    const size_t width = items.type->width;
    return {items.data.data() + column.offsets[row] * width, (column.offsets[row + 1] - column.offsets[row]) * width};
}

bool has_flat_form(const Type& type) {
    return type.layout == Layout::bytes
               ? type.id == TypeId::String
               : std::ranges::all_of(type.children, [](const TypePtr& child) { return has_flat_form(*child); });
}

void write_flat(const Column& column, size_t row, Bytes& out) {
    switch (column.type->layout) {
    case Layout::fixed: put_bytes(out, column.bytes_at(row)); break;
    case Layout::bytes:
        put<uint64_t>(out, column.bytes_at(row).size() + 1);
        put_bytes(out, column.bytes_at(row));
        out.push_back(0);
        break;
    case Layout::nullable:
        out.push_back(column.data[row]);
        if (column.data[row] == 0)
            write_flat(column.children[0], row, out);
        break;
    case Layout::array:
        put<uint64_t>(out, column.offsets[row + 1] - column.offsets[row]);
        for (size_t item = column.offsets[row]; item < column.offsets[row + 1]; ++item)
            write_flat(column.children[0], item, out);
        break;
    default:
        for (const Column& element : column.children)
            write_flat(element, row, out);
    }
}

void flat_to_row_binary(const Type& type, ByteReader& in, Bytes& out) {
    switch (type.layout) {
    case Layout::fixed: in.read_into(out, type.width); break;
    case Layout::bytes: {
        const uint64_t length = in.read<uint64_t>() - 1;
        put_varint(out, length);
        in.read_into(out, length);
        in.skip(1);
        break;
    }
    case Layout::nullable:
        in.read_into(out, 1);
        if (out.back() == 0)
            flat_to_row_binary(*type.inner(), in, out);
        break;
    case Layout::array: {
        const auto count = in.read<uint64_t>();
        put_varint(out, count);
        for (uint64_t item = 0; item < count; ++item)
            flat_to_row_binary(*type.inner(), in, out);
        break;
    }
    default:
        for (const TypePtr& element : type.children)
            flat_to_row_binary(*element, in, out);
    }
}

int compare_values(const TypePtr& type, std::string_view a, std::string_view b) {
    if (type->id == TypeId::String)
        return without_length(a).compare(without_length(b));
    if (type->is_float()) {
        const double x = load_double(*type, a);
        const double y = load_double(*type, b);
        return std::isnan(x) || std::isnan(y) ? order_of(std::isnan(x), std::isnan(y)) : order_of(x, y);
    }
    if (type->id == TypeId::FixedString)
        return a.compare(b);
    if (type->layout == Layout::fixed && type->width <= 8) {
        const uint64_t flip = type->stored_signed() ? uint64_t{1} << 63 : 0;
        return order_of(load_word(*type, a) ^ flip, load_word(*type, b) ^ flip);
    }
    Column both(type);
    for (const std::string_view value : {a, b}) {
        ByteReader in(value);
        read_value(in, both);
    }
    return compare_rows(both, 0, both, 1);
}

std::string_view row_binary_of(const Column& column, size_t row) {
    if (column.type->layout == Layout::fixed)
        return column.bytes_at(row);
    Bytes& scratch = value_scratch();
    write_value(column, row, scratch);
    return view(scratch);
}

std::string_view read_row_binary(ByteReader& in, const Type& type) {
    Bytes& scratch = value_scratch();
    if (type.layout == Layout::fixed && type.id != TypeId::Nothing && type.id != TypeId::Tuple)
        in.read_into(scratch, type.width);
    else
        in.record(scratch, [&] { skip_value(in, type); });
    return view(scratch);
}

uint32_t crc32c_word(uint32_t crc, uint64_t word) {
    static constexpr auto table = [] {
        std::array<uint32_t, 256> remainders{};
        for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
            remainders[byte] = byte;
            for (int bit = 0; bit < 8; ++bit)
                remainders[byte] = remainders[byte] >> 1 ^ (remainders[byte] & 1) * 0x82F63B78U;
        }
        return remainders;
    }();
    for (int byte = 0; byte < 8; ++byte, word >>= 8)
        crc = table[(crc ^ word) & 0xFF] ^ crc >> 8;
    return crc;
}

uint32_t table_hash_of_text(std::string_view text) {
    if (text.size() < 8)
        return text.empty() ? 0 : static_cast<uint32_t>(city_hash64(text));
    uint32_t crc = crc32c_word(UINT32_MAX, load<uint64_t>(text.data()));
    for (size_t at = 8; at + 8 < text.size(); at += 8)
        crc = crc32c_word(crc, load<uint64_t>(&text[at]));
    return crc32c_word(crc, load<uint64_t>(&text[text.size() - 8]));
}

uint32_t crc32c_number(std::string_view bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t))
        crc = crc32c_word(crc, fold_words(bytes.substr(at, sizeof(uint64_t))));
    return crc;
}

uint64_t fold_words(std::string_view bytes) {
    const auto [a, b, c, d] = Int256::load(bytes, false).words;
    return a ^ b ^ c ^ d;
}

} // namespace parts
