#pragma once

#include "formats/column/column.h"

namespace parts {

/// One value of a key, or an infinite end of a range. NULL is +infinity, since it sorts last.
/// Values that are compared have the same type, or are both integers.
class KeyValue {
public:
    __extension__ using Integer = __int128;

    static KeyValue minus_infinity() { return KeyValue(Kind::minus_infinity); }
    static KeyValue plus_infinity() { return KeyValue(Kind::plus_infinity); }
    static KeyValue of(ColumnPtr column, size_t row = 0);
    static KeyValue of(Column one_row);
    static KeyValue of_integer(Integer value);
    static KeyValue of_text(std::string_view text);

    [[nodiscard]] bool is_infinite() const { return kind_ == Kind::minus_infinity || kind_ == Kind::plus_infinity; }
    [[nodiscard]] bool is_null() const { return kind_ == Kind::plus_infinity; }
    /// Whether it is of a type of at most 64 bits that counts in ones: an integer, a date, a DateTime or an Enum.
    [[nodiscard]] bool is_integer() const { return kind_ == Kind::integer; }
    [[nodiscard]] Integer integer() const { return integer_; }
    /// A finite value as one row of `type`, which is neither Nullable nor LowCardinality.
    [[nodiscard]] Column to_column(const TypePtr& type) const;

    friend int compare(const KeyValue& a, const KeyValue& b);
    friend bool operator==(const KeyValue& a, const KeyValue& b) { return compare(a, b) == 0; }

private:
    enum class Kind : uint8_t { minus_infinity, integer, stored, plus_infinity };
    explicit KeyValue(Kind kind) : kind_(kind) {}

    Kind kind_;
    Integer integer_ = 0;
    ColumnPtr column_;
    size_t row_ = 0;
};

/// The values between two ends. As in ClickHouse, an open end on an integer closes at once, even where that
/// leaves the ends crossed: (4, 5) is [5, 4].
struct KeyRange {
    KeyValue left = KeyValue::minus_infinity();
    KeyValue right = KeyValue::plus_infinity();
    bool left_closed = false;
    bool right_closed = false;

    /// Without `with_null`, the range of all values but NULL.
    static KeyRange whole(bool with_null);
    static KeyRange point(const KeyValue& value);
    static KeyRange between(KeyValue left, bool left_closed, KeyValue right, bool right_closed);
    /// The values for which `value <comparison> constant` holds: equals, less, lessOrEquals and so on.
    static KeyRange of_comparison(std::string_view comparison, const KeyValue& constant);

    [[nodiscard]] bool is_point() const { return left_closed && right_closed && left == right; }
    /// Whether neither lies wholly to the left of the other.
    [[nodiscard]] bool meets(const KeyRange& other) const;
    [[nodiscard]] bool contains(const KeyRange& other) const;
    /// Turns the range around, after a decreasing function was applied to its finite ends.
    void mirror();
};

/// One range for each column of a key.
using KeyBox = std::vector<KeyRange>;

} // namespace parts
