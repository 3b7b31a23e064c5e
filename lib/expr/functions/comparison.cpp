#include "lib/expr/cast.h"
#include "lib/expr/compare.h"
#include "lib/expr/functions/families.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace parts {
namespace {

/// A comparison, with a bit for each order that makes it true: less, equal, greater, unordered.
struct Relation {
    std::string_view symbol;
    unsigned orders;
};

using Orderer = std::function<Integers(const Operands&)>;

/// A constant string is read as the other side's type.
Orderer order_with_text(const Call& call, size_t text) {
    Buffer<uint8_t> fits;
    const ColumnPtr value =
        std::make_shared<const Column>(cast_exactly(*call.constants[text], call.types[1 - text], call.context, fits));
    return [value, text, fits = fits[0] != 0](const Operands& in) {
        const Operand parsed{value, in.rows, true};
        Integers order = text == 0 ? compare_operands(parsed, in[1]) : compare_operands(in[0], parsed);
        if (!fits)
            std::ranges::fill(order, unordered);
        return order;
    };
}

/// A date stands for its start in the zone of the other side.
Orderer order_with_date(const Call& call, size_t date) {
    return [date, type = date_time64_type(0, call[1 - date].timezone), context = call.context](Operands in) {
        in[date] = in[date].with(cast_column(*in[date].column, type, context));
        return compare_operands(in[0], in[1]);
    };
}

Orderer orderer_for(const Call& call) {
    if (directly_comparable(call[0], call[1]))
        return [](const Operands& in) { return compare_operands(in[0], in[1]); };
    for (const size_t text : {0, 1})
        if (call[text].is_string() && call.constants[text] && !is_semi_structured(call[1 - text]))
            return order_with_text(call, text);
    if (is_date_or_time(call[0]) && is_date_or_time(call[1]))
        return order_with_date(call, is_date(call[0]) ? 0 : 1);
    const TypePtr common = common_type(call.types);
    call.require(common && !is_semi_structured(*common));
    return [common, context = call.context](const Operands& in) {
        return compare_operands(in[0].with(cast_column(*in[0].column, common, context)),
                                in[1].with(cast_column(*in[1].column, common, context)));
    };
}

/// Tuples compare element by element, which lets NULL through and converts each pair on its own.
std::string tuple_comparison(size_t elements, const Relation& relation) {
    const auto pair = [](size_t i, std::string_view symbol) {
        return "tupleElement(_1, " + std::to_string(i) + ") " + std::string(symbol) + " tupleElement(_2, " +
               std::to_string(i) + ")";
    };
    std::string sql = pair(elements, relation.symbol);
    for (size_t i = elements - 1; i > 0; --i) {
        if (relation.symbol == "=" || relation.symbol == "!=")
            sql += (relation.symbol == "=" ? " AND " : " OR ") + pair(i, relation.symbol);
        else
            sql = pair(i, relation.symbol.substr(0, 1))
                      .append(" OR ")
                      .append(pair(i, "="))
                      .append(" AND (")
                      .append(sql)
                      .append(")");
    }
    return sql;
}

Binder comparison(Relation relation) {
    return [relation](const Call& call) -> BoundFunction {
        if (call[0].id == TypeId::Tuple && call[1].id == TypeId::Tuple) {
            call.require(call[0].children.size() == call[1].children.size() && !call[0].children.empty());
            return bind_formula(tuple_comparison(call[0].children.size(), relation), call);
        }
        return {flag_type(), [order_rows = orderer_for(call), relation](const Operands& in) {
                    const Integers order = order_rows(in);
                    return generate_integers(in.rows, flag_type(),
                                             [&](size_t i) { return relation.orders >> (order[i] + 1) & 1; });
                }};
    };
}

/// The members of a set in ascending order.
Column sorted_members(const Column& members) {
    RowList order(members.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, [&](uint32_t a, uint32_t b) { return compare_rows(members, a, members, b) < 0; });
    return take(members, order);
}

bool holds_row(const Column& sorted, const Column& values, size_t row) {
    for (size_t begin = 0, end = sorted.size(); begin < end;) {
        const size_t middle = (begin + end) / 2;
        const int order = compare_rows(sorted, middle, values, row);
        if (order == 0)
            return true;
        order < 0 ? begin = middle + 1 : end = middle;
    }
    return false;
}

Binder membership(bool wanted) {
    return [wanted](const Call& call) -> BoundFunction {
        if (is_null_type(call[0]))
            return bind_formula("NULL", call);
        call.require(call.constants[1] && !is_semi_structured(call[0]));
        const bool nullable = call[0].id == TypeId::Nullable;
        const auto members = std::make_shared<const Column>(
            sorted_members(set_members(*call.constants[1], bare_type(call.types[0]), call.context)));
        return {nullable ? nullable_type(flag_type()) : flag_type(), [=](const Operands& in) {
                    const Operand values = nullable ? in[0].child(0) : in[0];
                    Column found = generate_integers(in.rows, flag_type(), [&](size_t i) {
                        return holds_row(*members, *values.column, values.row(i)) == wanted;
                    });
                    return nullable ? with_nulls(std::move(found), in[0].full()->data) : found;
                }};
    };
}

/// ClickHouse's answer with a NaN depends on the order of the arguments.
void refuse_nan(const Column& values) {
    const Column& plain = values.type->id == TypeId::Nullable ? values.children.front() : values;
    if (plain.type->is_float() &&
        std::ranges::any_of(doubles(Operand::over(plain)), [](double x) { return std::isnan(x); }))
        throw Error::refused("the functions least and greatest are not supported for nan");
}

/// NULLs are passed over.
Binder extreme(int wanted_order) {
    return [wanted_order](const Call& call) -> BoundFunction {
        const TypePtr type = common_type(call.types);
        call.require(type && !is_semi_structured(*type));
        return {type, [type, wanted_order, context = call.context](const Operands& in) {
                    Column all(type);
                    for (const Operand& operand : in)
                        all.append(cast_column(*operand.full(), type, context));
                    refuse_nan(all);
                    RowList best(in.rows);
                    std::iota(best.begin(), best.end(), 0U);
                    for (auto row = static_cast<uint32_t>(in.rows); row < all.size(); ++row) {
                        uint32_t& held = best[row % in.rows];
                        if (!is_null_at(all, row) &&
                            (is_null_at(all, held) || compare_rows(all, row, all, held) * wanted_order > 0))
                            held = row;
                    }
                    return take(all, best);
                }};
    };
}

} // namespace

Functions comparison_functions() {
    return {
        {"less", 2, 2, comparison({"<", 0b0001})},
        {"equals", 2, 2, comparison({"=", 0b0010})},
        {"lessOrEquals", 2, 2, comparison({"<=", 0b0011})},
        {"greater", 2, 2, comparison({">", 0b0100})},
        {"greaterOrEquals", 2, 2, comparison({">=", 0b0110})},
        {"notEquals", 2, 2, comparison({"!=", 0b1101})},
        {"isNotDistinctFrom", 2, 2, formula("ifNull(_1 = _2, isNull(_1) AND isNull(_2))"), sees_nulls},
        {"isDistinctFrom", 2, 2, formula("NOT isNotDistinctFrom(_1, _2)"), sees_nulls},
        {"in", 2, 2, membership(true), sees_nulls, {"globalIn"}},
        {"notIn", 2, 2, membership(false), sees_nulls, {"globalNotIn"}},
        {"least", 1, any_number, extreme(-1), sees_nulls | any_case},
        {"greatest", 1, any_number, extreme(1), sees_nulls | any_case},
    };
}

} // namespace parts
