#include "lib/index/key_range.h"

#include <cstring>
#include <limits>

namespace parts {
namespace {

bool counts_in_ones(const Type& type) {
    const bool date = type.id == TypeId::Date || type.id == TypeId::Date32 || type.id == TypeId::DateTime;
    return date || type.id == TypeId::Time || type.is_enum() || (type.is_integer() && type.width <= sizeof(uint64_t));
}

KeyValue::Integer stored_integer(const Column& column, size_t row) {
    const size_t width = column.type->width;
    uint64_t bits = 0;
    std::memcpy(&bits, column.bytes_at(row).data(), width);
    if (!column.type->stored_signed())
        return bits;
    const size_t unused = 64 - 8 * width;
    return static_cast<int64_t>(bits << unused) >> unused;
}

} // namespace

KeyValue KeyValue::of(ColumnPtr column, size_t row) {
    const Layout layout = column->type->layout;
    if (column->type->id == TypeId::Nothing || (layout == Layout::nullable && column->values<uint8_t>()[row] != 0))
        return plus_infinity();
    if (layout == Layout::nullable || layout == Layout::dictionary) {
        const size_t inner_row = layout == Layout::nullable ? row : column->values<uint32_t>()[row];
        return of(ColumnPtr(column, column->children.data()), inner_row);
    }
    if (counts_in_ones(*column->type))
        return of_integer(stored_integer(*column, row));
    KeyValue value(Kind::stored);
    value.column_ = std::move(column);
    value.row_ = row;
    return value;
}

KeyValue KeyValue::of(Column one_row) {
    return of(std::make_shared<const Column>(std::move(one_row)));
}

KeyValue KeyValue::of_integer(Integer value) {
    KeyValue result(Kind::integer);
    result.integer_ = value;
    return result;
}

KeyValue KeyValue::of_text(std::string_view text) {
    Column column(simple_type(TypeId::String));
    column.push_bytes(text);
    return of(std::move(column));
}

Column KeyValue::to_column(const TypePtr& type) const {
    if (kind_ == Kind::stored)
        return slice(*column_, row_, row_ + 1);
    Column column(type);
    std::memcpy(column.data.extend(type->width), &integer_, type->width);
    return column;
}

int compare(const KeyValue& a, const KeyValue& b) {
    if (a.kind_ != b.kind_)
        return a.kind_ < b.kind_ ? -1 : 1;
    if (a.kind_ != KeyValue::Kind::stored)
        return static_cast<int>(a.integer_ > b.integer_) - static_cast<int>(a.integer_ < b.integer_);
    if (a.column_->type->is_string())
        return a.column_->bytes_at(a.row_).compare(b.column_->bytes_at(b.row_));
    return compare_rows(*a.column_, a.row_, *b.column_, b.row_);
}

KeyRange KeyRange::whole(bool with_null) {
    return {.left_closed = with_null, .right_closed = with_null};
}

KeyRange KeyRange::point(const KeyValue& value) {
    return {value, value, true, true};
}

KeyRange KeyRange::between(KeyValue left, bool left_closed, KeyValue right, bool right_closed) {
    KeyRange range{std::move(left), std::move(right), left_closed, right_closed};
    if (!left_closed && range.left.is_integer() && range.left.integer() != std::numeric_limits<uint64_t>::max()) {
        range.left = KeyValue::of_integer(range.left.integer() + 1);
        range.left_closed = true;
    }
    if (!right_closed && range.right.is_integer() && range.right.integer() != 0) {
        range.right = KeyValue::of_integer(range.right.integer() - 1);
        range.right_closed = true;
    }
    return range;
}

KeyRange KeyRange::of_comparison(std::string_view comparison, const KeyValue& constant) {
    const bool closed = comparison.ends_with("OrEquals");
    if (comparison.starts_with("less"))
        return between(KeyValue::minus_infinity(), false, constant, closed);
    if (comparison.starts_with("greater"))
        return between(constant, closed, KeyValue::plus_infinity(), false);
    return point(constant);
}

bool KeyRange::meets(const KeyRange& other) const {
    const auto ends_before = [](const KeyRange& first, const KeyRange& second) {
        const int order = compare(first.right, second.left);
        return order < 0 || (order == 0 && (!first.right_closed || !second.left_closed));
    };
    return !ends_before(*this, other) && !ends_before(other, *this);
}

bool KeyRange::contains(const KeyRange& other) const {
    const int left_order = compare(left, other.left);
    const int right_order = compare(other.right, right);
    return (left_order < 0 || (left_order == 0 && (left_closed || !other.left_closed))) &&
           (right_order < 0 || (right_order == 0 && (right_closed || !other.right_closed)));
}

void KeyRange::mirror() {
    std::swap(left, right);
    std::swap(left_closed, right_closed);
    if (left.is_null())
        left = KeyValue::minus_infinity();
    if (right == KeyValue::minus_infinity())
        right = KeyValue::plus_infinity();
}

} // namespace parts
