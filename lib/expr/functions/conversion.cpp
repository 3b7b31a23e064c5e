#include "lib/expr/calendar.h"
#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/text_parser.h"
#include "lib/expr/time_zone.h"

#include <cmath>

#include <algorithm>

namespace parts {
namespace {

Monotonicity keeps_values(RangeEnd /*left*/, RangeEnd /*right*/) {
    return {.monotonic = true, .always = true, .strict = true};
}

Monotonicity integer_cast_monotonicity(const Type& from, const Type& to, RangeEnd left, RangeEnd right) {
    const bool bounded = left.column != nullptr && right.column != nullptr;
    const bool is_signed = from.stored_signed();
    if (from.is_float()) {
        const auto fits = [&to](RangeEnd end) {
            const double value = doubles(Operand::of(slice(*end.column, end.row, end.row + 1)))[0];
            const double limit = std::ldexp(1, static_cast<int>(8 * to.width) - (to.stored_signed() ? 1 : 0));
            return value < limit && value >= (to.stored_signed() ? -limit : 0);
        };
        return {.monotonic = bounded && fits(left) && fits(right)};
    }
    if (to.width >= from.width && (is_signed == to.stored_signed() || (to.width > from.width && !is_signed)))
        return keeps_values(left, right);
    if (!bounded && to.width < from.width)
        return {};
    // The cast keeps the order within each stretch of values that does not wrap.
    const size_t bits = 8 * std::min(from.width, to.width);
    const auto stretch = [&](RangeEnd end, bool upper) -> __int128_t {
        const __int128_t half = __int128_t{1} << (bits - 1);
        __int128_t value = (is_signed ? -half : 0) + (upper ? 2 * half - 1 : 0);
        if (end.column != nullptr) {
            const int64_t stored = integer_at(*end.column, end.row);
            value = is_signed ? __int128_t{stored} : __int128_t{static_cast<uint64_t>(stored)};
        }
        return value >> (to.stored_signed() ? bits - 1 : bits);
    };
    return {.monotonic = stretch(left, false) == stretch(right, true), .strict = true};
}

Monotonicity date_cast_monotonicity(RangeEnd left, RangeEnd right) {
    const auto is_day = [](RangeEnd end) { return integer_at(*end.column, end.row) < last_date; };
    const bool straddles = (left.column == nullptr || is_day(left)) && (right.column == nullptr || !is_day(right));
    return straddles ? Monotonicity{} : always_increasing(left, right);
}

Monotonicity digits_monotonicity(RangeEnd left, RangeEnd right) {
    if (left.column == nullptr || right.column == nullptr)
        return {};
    const int64_t low = integer_at(*left.column, left.row);
    const int64_t high = integer_at(*right.column, right.row);
    return {.monotonic = (low > 0 || high == 0) && low >= 0 && high >= 0 &&
                         std::to_string(low).size() == std::to_string(high).size()};
}

BoundFunction bind_cast_to(const Call& call, const TypePtr& to, ExprContext context) {
    cast_column(Column(call.types[0]), to, context); // Refuses now what cannot be converted.
    return {.type = to,
            .kernel = [to, context = std::move(context)](
                          const Operands& in) { return cast_column(*in[0].full(), to, context); },
            .monotonicity = conversion_monotonicity(bare_type(call.types[0]), bare_type(to)),
            .converts = true};
}

/// Keeps the zone of a DateTime unless the type names another.
BoundFunction bind_cast(const Call& call) {
    TypePtr to = parse_type(call.text(1));
    if (const TypePtr bare = bare_type(to);
        is_date_time(*bare) && bare->timezone.empty() && to->id != TypeId::LowCardinality) {
        const std::string zone = call.zone_name(2);
        const TypePtr zoned = bare->id == TypeId::DateTime ? date_time_type(zone) : date_time64_type(bare->scale, zone);
        if (!zone.empty())
            to = to->id == TypeId::Nullable ? nullable_type(zoned) : zoned;
    }
    return bind_cast_to(call, to, call.context);
}

/// As parse_strings, but with times in fixed layouts only.
Column parse_fixed_layouts(const Column& strings, const TypePtr& type, const ExprContext& context, Bytes* failures) {
    if (!is_date_time(*type))
        return parse_strings(strings, type, context, failures);
    const TimeZone& zone = TimeZone::of(*type, context);
    return generate_integers(strings.size(), type, [&](size_t row) {
        const std::string_view text = strings.bytes_at(row);
        const auto time = parse_fixed_date_time(text.substr(0, text.find_last_not_of('\0') + 1), *type, zone);
        failures->push_back(time ? 0 : 1);
        return time.value_or(0);
    });
}

using StringParser = decltype(&parse_strings);

enum class OnFailure : uint8_t { error, zero, null };

/// The type that a toX function names, from the arguments after the first. Sets `used` to the count of those read.
using TargetType = std::function<TypePtr(const Call&, size_t& used)>;

BoundFunction bind_lenient_parse(const Call& call, const TypePtr& to, OnFailure on_failure, const ExprContext& context,
                                 StringParser parse) {
    call.require_strings(1);
    return {on_failure == OnFailure::null ? nullable_type(to) : to, [=](const Operands& in) {
                Bytes failures;
                Column values = parse(*in[0].full(), to, context, &failures);
                if (on_failure == OnFailure::null)
                    return with_nulls(std::move(values), std::move(failures));
                if (to->id == TypeId::Date32)
                    for (const uint32_t row : rows_where(view(failures), true))
                        store(values.data.data() + size_t{row} * to->width, static_cast<int32_t>(first_date32));
                return values;
            }};
}

Binder converter(TargetType target, OnFailure on_failure, StringParser parse = parse_strings) {
    return [target = std::move(target), on_failure, parse](const Call& call) {
        size_t used = 1;
        const TypePtr to = target(call, used);
        const bool takes_zone = is_date_or_time(*to) || to->id == TypeId::String;
        call.require(call.size() <= used + (takes_zone ? 1 : 0));
        ExprContext context = call.context;
        if (call.size() > used)
            context.timezone = call.text(used);
        if (on_failure != OnFailure::error)
            return bind_lenient_parse(call, to, on_failure, context, parse);
        BoundFunction function = bind_cast_to(call, to, context);
        if (call.size() > used && is_date_time(call[0])) {
            // The argument's zone overrides that of the value.
            const TypePtr unzoned =
                call[0].id == TypeId::DateTime ? date_time_type("") : date_time64_type(call[0].scale, "");
            function.kernel = [=](const Operands& in) {
                return cast_column(with_type(*in[0].full(), unzoned), to, context);
            };
        }
        return function;
    };
}

TargetType fixed_target(TypePtr type) {
    return [type = std::move(type)](const Call&, size_t&) { return type; };
}

uint32_t scale_argument(const Call& call, size_t& used) {
    const int64_t scale = call.integer(used++);
    call.require(scale >= 0 && scale <= 76);
    return static_cast<uint32_t>(scale);
}

/// toDateTime and toDateTime64 both take an optional scale and an optional zone.
TargetType date_time_target(std::optional<uint32_t> default_scale) {
    return [default_scale](const Call& call, size_t& used) {
        std::optional<uint32_t> scale = default_scale;
        if (call.size() > 1 && call[1].is_integer())
            scale = scale_argument(call, used);
        const bool whole = !default_scale && scale.value_or(0) == 0;
        return whole ? date_time_type(call.zone_name(used)) : date_time64_type(scale.value_or(0), call.zone_name(used));
    };
}

BoundFunction bind_to_string(const Call& call) {
    return injective(converter(fixed_target(string_type()), OnFailure::error)(call));
}

BoundFunction bind_to_fixed_string(const Call& call) {
    call.require_strings(1);
    return injective(bind_cast_to(call, fixed_string_type(static_cast<size_t>(call.integer(1))), call.context));
}

BoundFunction bind_to_unix_timestamp(const Call& call) {
    const std::string zone = call.size() > 1 ? ", _2" : "";
    const bool via_time = call[0].is_string() || is_date(call[0]);
    const TypePtr to = simple_type(TypeId::UInt32);
    BoundFunction function = bind_formula(via_time ? "toUInt32(toDateTime(_1" + zone + "))" : "toUInt32(_1)", call);
    function.converts = true;
    return monotonic(std::move(function), conversion_monotonicity(call.types[0], to));
}

BoundFunction bind_accurate_cast(const Call& call, bool or_null) {
    const TypePtr to = parse_type(call.text(1));
    call.require(to->is_integer() && call[0].is_number());
    return {or_null ? nullable_type(to) : to, [to, or_null, context = call.context](const Operands& in) {
                Buffer<uint8_t> fits;
                Column values = cast_exactly(*in[0].full(), to, context, fits);
                Bytes nulls;
                for (const uint8_t fit : fits) {
                    if (fit == 0 && !or_null)
                        throw Error::usage("a value does not fit " + to->name);
                    nulls.push_back(static_cast<char>(1 - fit));
                }
                return or_null ? with_nulls(std::move(values), std::move(nulls)) : values;
            }};
}

/// The bytes of each value, cut or padded with zeros.
Binder reinterpreter(TypePtr to) {
    return [to = std::move(to)](const Call& call) -> BoundFunction {
        call.require(call[0].layout == Layout::fixed || call[0].id == TypeId::String);
        call.require(call[0].is_string() || to->id == TypeId::String || call[0].width >= to->width ||
                     !call[0].stored_signed());
        if (to->id == TypeId::String)
            return string_function([](const Operands& in, size_t i, Bytes& out) {
                const std::string_view bytes = in[0].text(i);
                put_bytes(out, in[0].type().id == TypeId::String ? bytes
                                                                 : bytes.substr(0, bytes.find_last_not_of('\0') + 1));
            });
        return {to, [to](const Operands& in) {
                    Column out = default_values(to, in.rows);
                    for (size_t i = 0; i < in.rows; ++i)
                        in[0].text(i).copy(out.data.data() + i * to->width, to->width);
                    return out;
                }};
    };
}

void add_converters(Functions& functions, const std::string& name, const TargetType& target,
                    StringParser parse = parse_fixed_layouts) {
    functions.push_back({name, 1, 3, converter(target, OnFailure::error)});
    functions.push_back({name + "OrZero", 1, 3, converter(target, OnFailure::zero, parse)});
    functions.push_back({name + "OrNull", 1, 3, converter(target, OnFailure::null, parse)});
}

Binder or_default(std::string type) {
    return [type = std::move(type)](const Call& call) {
        const bool text = bare_type(call.types[0])->id == TypeId::String;
        const std::string converted = text ? "to" + type + "OrNull(_1)" : "accurateCastOrNull(_1, '" + type + "')";
        return bind_formula("CAST(ifNull(" + converted + (call.size() > 1 ? ", _2), '" : ", 0), '") + type + "')",
                            call);
    };
}

BoundFunction bind_to_nullable(const Call& call) {
    const TypePtr type = nullable_if_possible(call.types[0]);
    return {type, bind_cast_to(call, type, call.context).kernel, keeps_values};
}

BoundFunction bind_to_low_cardinality(const Call& call) {
    const TypePtr type = call[0].id == TypeId::LowCardinality ? call.types[0] : low_cardinality_type(call.types[0]);
    return {type, bind_cast_to(call, type, call.context).kernel};
}

} // namespace

MonotonicityRule conversion_monotonicity(const TypePtr& from, const TypePtr& to) {
    const auto fixed = [](Monotonicity answer) { return [answer](RangeEnd, RangeEnd) { return answer; }; };
    const bool numeric = from->id >= TypeId::UInt8 && from->id <= TypeId::Enum16;
    if (to->id == TypeId::String ? from->id == TypeId::FixedString : from->name == to->name)
        return keeps_values;
    if (to->id == TypeId::String && from->is_integer() && !from->is_bool && from->width <= 8)
        return digits_monotonicity;
    if (to->id == TypeId::String)
        return fixed({.monotonic = is_date(*from) || from->id == TypeId::DateTime || from->is_string()});
    if (!numeric || to->is_bool)
        return nullptr;
    if (to->is_float() || is_date_time(*to) || (is_date(*to) && (is_date_or_time(*from) || from->width <= 2)))
        return always_increasing;
    if (is_date(*to))
        return date_cast_monotonicity;
    if ((!to->is_integer() && to->id != TypeId::IPv4) || from->id == TypeId::Decimal ||
        from->id == TypeId::DateTime64 || from->width > 8)
        return nullptr;
    return [from, to](RangeEnd left, RangeEnd right) { return integer_cast_monotonicity(*from, *to, left, right); };
}

Functions conversion_functions() {
    constexpr unsigned sees_all = sees_nulls | sees_low_cardinality;
    Functions functions{
        {"CAST", 2, 2, bind_cast, sees_all | any_case, {"_CAST"}},
        {"accurateCast", 2, 2, [](const Call& call) { return bind_accurate_cast(call, false); }, plain_result},
        {"accurateCastOrNull", 2, 2, [](const Call& call) { return bind_accurate_cast(call, true); }, plain_result},
        {"toString", 1, 2, bind_to_string},
        {"toFixedString", 2, 2, bind_to_fixed_string},
        {"toBool", 1, 1, converter(fixed_target(bool_type()), OnFailure::error), plain_result},
        {"toUnixTimestamp", 1, 2, bind_to_unix_timestamp},
        {"toNullable", 1, 1, bind_to_nullable, sees_nulls},
        {"toLowCardinality", 1, 1, bind_to_low_cardinality, sees_all},
        {"timestamp", 1, 1, formula("toDateTime64(_1, 6)"), any_case},
        {"defaultValueOfTypeName", 1, 1,
         [](const Call& call) { return constant_function(default_values(parse_type(call.text(0)), 1)); }},
    };
    for (const char* name :
         {"UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "UInt256", "Int8", "Int16", "Int32", "Int64", "Int128",
          "Int256", "Float32", "Float64", "Date", "Date32", "UUID", "IPv4", "IPv6"})
        add_converters(functions, std::string("to") + name, fixed_target(parse_type(name)));
    std::ranges::find(functions, "toDate", &Function::name)->aliases = {"date"};
    for (const char* name : {"UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "UInt256", "Int8", "Int16", "Int32",
                             "Int64", "Int128", "Int256", "Float32", "Float64", "UUID", "String"})
        functions.push_back({std::string("reinterpretAs") + name, 1, 1, reinterpreter(parse_type(name))});
    add_converters(functions, "toDateTime", date_time_target(std::nullopt));
    add_converters(functions, "toDateTime64", date_time_target(3));
    add_converters(functions, "parseDateTimeBestEffort", date_time_target(std::nullopt), parse_strings);
    add_converters(functions, "parseDateTime32BestEffort", date_time_target(std::nullopt), parse_strings);
    add_converters(functions, "parseDateTime64BestEffort", date_time_target(3), parse_strings);
    // These differ only for a date that does not start with its year, which is refused.
    add_converters(functions, "parseDateTimeBestEffortUS", date_time_target(std::nullopt), parse_strings);
    add_converters(functions, "parseDateTime64BestEffortUS", date_time_target(3), parse_strings);
    for (const std::string name :
         {"UInt8", "UInt16", "UInt32", "UInt64", "Int8", "Int16", "Int32", "Int64", "Float32", "Float64"})
        functions.push_back({"to" + name + "OrDefault", 1, 2, or_default(name), sees_nulls});
    for (const size_t width : {4, 8, 16, 32})
        add_converters(functions, "toDecimal" + std::to_string(8 * width), [width](const Call& call, size_t& used) {
            return decimal_of_width(width, scale_argument(call, used));
        });
    return functions;
}

} // namespace parts
