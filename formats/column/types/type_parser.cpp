#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/column/types/qbit.h"
#include "formats/column/types/type_names.h"

#include <algorithm>
#include <cctype>
#include <charconv>

// Must agree with ClickHouse's DataTypeFactory.

namespace parts {
namespace {

class TypeParser {
public:
    explicit TypeParser(std::string_view text) : text_(text) {}

    TypePtr whole() {
        TypePtr parsed = type();
        if (peek() != '\0' || position_ != text_.size())
            throw expected("the end");
        return parsed;
    }

private:
    [[nodiscard]] Error expected(const std::string& what) const {
        return Error::usage("cannot parse the type " + quote(text_.substr(0, 200)) + ": expected " + what +
                            " at character " + std::to_string(position_ + 1));
    }

    void skip_past(std::string_view terminator) {
        const size_t found = text_.find(terminator, position_ + 2);
        position_ = found == std::string_view::npos ? text_.size() : found + terminator.size();
    }

    char peek() {
        while (position_ < text_.size()) {
            const std::string_view rest = text_.substr(position_);
            if (rest.starts_with("--"))
                skip_past("\n");
            else if (rest.starts_with("/*"))
                skip_past("*/");
            else if (std::isspace(static_cast<unsigned char>(rest[0])) != 0)
                ++position_;
            else
                return rest[0];
        }
        return '\0';
    }

    bool accept(char c) {
        const bool found = peek() == c;
        position_ += found ? 1 : 0;
        return found;
    }

    void expect(char c) {
        if (!accept(c))
            throw expected({'\'', c, '\''});
    }

    std::string_view word() {
        peek();
        const size_t begin = position_;
        while (position_ < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[position_])) != 0 ||
                                            text_[position_] == '_' || text_[position_] == '$'))
            ++position_;
        return text_.substr(begin, position_ - begin);
    }

    bool accept_word(std::string_view wanted) {
        const size_t before = position_;
        if (equal_ignoring_case(word(), wanted))
            return true;
        position_ = before;
        return false;
    }

    std::string name() {
        if (peek() == '`' || peek() == '"')
            return unquote(text_, position_);
        const std::string_view plain = word();
        if (plain.empty())
            throw expected("a name");
        return std::string(plain);
    }

    std::string dotted_name() {
        std::string path = name();
        while (accept('.'))
            path += "." + name();
        return path;
    }

    std::string string_literal() {
        if (peek() != '\'')
            throw expected("a quoted string");
        return unquote(text_, position_);
    }

    template <class T>
    T number() {
        peek();
        T value = 0;
        const auto [end, failure] = std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
        if (failure != std::errc())
            throw expected("a number in range");
        position_ = end - text_.data();
        return value;
    }

    /// Calls `item` for each entry of a list in parentheses, if one follows.
    template <class Item>
    void optional_list(Item item) {
        if (!accept('('))
            return;
        while (!accept(')')) {
            item();
            if (peek() != ')')
                expect(',');
        }
    }

    /// One literal of any shape, spaced as ClickHouse prints it.
    std::string literal_text() {
        std::string text;
        for (size_t depth = 0; depth != 0 || (peek() != ',' && peek() != ')');) {
            const char c = peek();
            if (c == '\0')
                throw expected("')'");
            if (c == '\'') {
                text += quote(string_literal());
                continue;
            }
            depth += c == '(' || c == '[' ? 1 : 0;
            depth -= c == ')' || c == ']' ? 1 : 0;
            text += c == ',' ? ", " : std::string(1, c);
            ++position_;
        }
        return text;
    }

    std::vector<TypePtr> types(size_t required = 0) {
        std::vector<TypePtr> list;
        optional_list([&] { list.push_back(type()); });
        if (required != 0 && list.size() != required)
            throw expected(std::to_string(required) + " type(s) in parentheses");
        return list;
    }

    std::string family() {
        std::string spelling(word());
        if (spelling.empty())
            throw expected("a type");
        for (const std::string_view modifier : {"UNSIGNED", "SIGNED", "PRECISION", "VARYING"})
            if (accept_word(modifier))
                spelling += " " + std::string(modifier);
        return std::string(canonical_family(spelling));
    }

    TypePtr type() {
        if (++depth_ > max_type_depth)
            throw Error::refused("a type nests deeper than the limit of " + std::to_string(max_type_depth),
                                 "check that the definition is the right one");
        const std::string name = family();
        TypePtr parsed = container(name);
        if (!parsed)
            parsed = scalar(name);
        --depth_;
        return parsed;
    }

    TypePtr container(const std::string& family) {
        if (family == "Nullable")
            return nullable();
        if (family == "Array")
            return array_type(types(1)[0]);
        if (family == "LowCardinality")
            return low_cardinality();
        if (family == "Tuple")
            return tuple();
        if (family == "Nested") {
            const TypePtr row = tuple();
            return alias_type(array_type(row), "Nested" + row->name.substr(std::string_view("Tuple").size()));
        }
        if (family == "Map") {
            const std::vector<TypePtr> pair = types(2);
            return map_type(pair[0], pair[1]);
        }
        if (family == "Variant")
            return variant_type(types());
        if (family == "Dynamic")
            return dynamic();
        if (family == "JSON")
            return json();
        if (family == "QBit")
            return qbit();
        if (family == "AggregateFunction")
            return aggregate_function_type(signature());
        if (family == "SimpleAggregateFunction")
            return simple_aggregate_function_type(signature());
        if (const std::string_view definition = geo_definition(family); !definition.empty())
            return alias_type(parse_type(definition), family);
        return nullptr;
    }

    TypePtr scalar(const std::string& family) {
        if (family == "Bool")
            return bool_type();
        if (family.starts_with("Decimal"))
            return decimal(family);
        if (family == "DateTime" || family == "DateTime64" || family == "Time" || family == "Time64")
            return time(family);
        if (family == "Enum" || family == "Enum8" || family == "Enum16")
            return enumeration(family);
        if (family == "FixedString") {
            size_t length = 0;
            optional_list([&] { length = number<size_t>(); });
            return fixed_string_type(length);
        }
        for (const std::string_view unit : {"Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour",
                                            "Day", "Week", "Month", "Quarter", "Year"})
            if (family.starts_with("Interval") && family.substr(std::string_view("Interval").size()) == unit)
                return interval_type(unit);
        const auto* simple = std::ranges::find(simple_types, family, &SimpleTypeName::name);
        if (simple == simple_types.end())
            throw unknown(family);
        // The lengths in VARCHAR(255) and INT(11) mean nothing to ClickHouse.
        optional_list([&] { number<uint64_t>(); });
        if (simple->id >= TypeId::Int8 && simple->id <= TypeId::Int64 && accept_word("UNSIGNED"))
            return parse_type("U" + family);
        return simple_type(simple->id);
    }

    static Error unknown(const std::string& family) {
        return Error::refused("the type " + quote(family) + " is not supported",
                              "check its spelling; parts-formats(7) lists the supported types");
    }

    TypePtr nullable() {
        const TypePtr inner = types(1)[0];
        if (inner->layout != Layout::fixed && inner->layout != Layout::bytes && inner->layout != Layout::tuple)
            throw Error::usage(inner->name + " cannot be inside Nullable");
        return nullable_type(inner);
    }

    TypePtr low_cardinality() {
        const TypePtr inner = types(1)[0];
        const TypePtr key = inner->id == TypeId::Nullable ? inner->inner() : inner;
        if (key->layout != Layout::fixed && key->id != TypeId::String)
            throw Error::usage(inner->name + " cannot be inside LowCardinality");
        return low_cardinality_type(inner);
    }

    TypePtr tuple() {
        std::vector<TypePtr> elements;
        std::vector<std::string> names;
        optional_list([&] {
            const size_t before = position_;
            std::string element = dotted_name();
            if (peek() == '(' || peek() == ',' || peek() == ')')
                position_ = before;
            else
                names.push_back(std::move(element));
            elements.push_back(type());
        });
        if (!names.empty() && names.size() != elements.size())
            throw expected("a name for every element or for none");
        return tuple_type(std::move(elements), std::move(names));
    }

    TypePtr decimal(const std::string& family) {
        std::vector<uint32_t> digits;
        for (const auto& [name, precision] :
             {std::pair{"Decimal32", 9}, {"Decimal64", 18}, {"Decimal128", 38}, {"Decimal256", 76}})
            if (family == name)
                digits.push_back(precision);
        if (digits.empty() && family != "Decimal")
            throw unknown(family);
        optional_list([&] { digits.push_back(number<uint32_t>()); });
        return decimal_type(digits.empty() ? 10 : digits[0], digits.size() < 2 ? 0 : digits[1]);
    }

    TypePtr time(const std::string& family) {
        uint32_t scale = family.ends_with("64") ? 3 : 0;
        std::string zone;
        optional_list([&] {
            if (peek() == '\'')
                zone = string_literal();
            else
                scale = number<uint32_t>();
        });
        const bool fractional = family.ends_with("64") || scale != 0;
        if (family.starts_with("Time"))
            return fractional ? time64_type(scale) : simple_type(TypeId::Time);
        return fractional ? date_time64_type(scale, zone) : date_time_type(zone);
    }

    TypePtr enumeration(const std::string& family) {
        std::vector<EnumItem> items;
        optional_list([&] {
            EnumItem item{string_literal(), static_cast<int16_t>(items.empty() ? 1 : items.back().value + 1)};
            if (accept('='))
                item.value = number<int16_t>();
            items.push_back(std::move(item));
        });
        const bool small = std::ranges::all_of(items, [](const auto& i) { return i.value >= -128 && i.value <= 127; });
        if (family == "Enum8" && !small)
            throw expected("values from -128 to 127");
        return enum_type(small && family != "Enum16" ? TypeId::Enum8 : TypeId::Enum16, std::move(items));
    }

    TypePtr dynamic() {
        uint32_t max_types = Type{}.max_dynamic_types;
        optional_list([&] {
            if (!accept_word("max_types") || !accept('='))
                throw expected("max_types=N");
            max_types = number<uint8_t>();
        });
        return dynamic_type(max_types);
    }

    TypePtr json() {
        Type described;
        optional_list([&] {
            if (accept_word("SKIP")) {
                if (accept_word("REGEXP"))
                    described.skipped_patterns.push_back(string_literal());
                else
                    described.skipped_paths.push_back(dotted_name());
                return;
            }
            std::string path = dotted_name();
            if (path == "max_dynamic_types" && accept('=')) {
                described.max_dynamic_types = number<uint8_t>();
            } else if (path == "max_dynamic_paths" && accept('=')) {
                described.max_dynamic_paths = number<uint64_t>();
            } else {
                described.child_names.push_back(std::move(path));
                described.children.push_back(type());
            }
        });
        return json_type(std::move(described));
    }

    TypePtr qbit() {
        expect('(');
        const TypePtr element = type();
        expect(',');
        const auto dimension = number<uint32_t>();
        const auto stride = accept(',') ? number<uint32_t>() : dimension;
        expect(')');
        return qbit_type({element, dimension, stride});
    }

    AggregateSignature signature() {
        AggregateSignature parsed;
        expect('(');
        if (std::isdigit(static_cast<unsigned char>(peek())) != 0) {
            parsed.version = number<uint64_t>();
            expect(',');
        }
        parsed.function = name();
        optional_list([&] { parsed.parameters.push_back(literal_text()); });
        while (accept(','))
            parsed.arguments.push_back(type());
        expect(')');
        return parsed;
    }

    std::string_view text_;
    size_t position_ = 0;
    size_t depth_ = 0;
};

} // namespace

TypePtr parse_type(std::string_view text) {
    return TypeParser(text).whole();
}

} // namespace parts
