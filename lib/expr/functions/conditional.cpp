#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"

#include <algorithm>

namespace parts {
namespace {

bool is_condition(const TypePtr& type) {
    return is_native_number(*bare_type(type)) || is_null_type(*type);
}

/// Bool if any argument is, and Nullable if any is.
TypePtr logic_result(const Call& call) {
    call.require(std::ranges::all_of(call.types, is_condition));
    const bool any_bool = std::ranges::any_of(call.types, [](const TypePtr& type) { return bare_type(type)->is_bool; });
    const TypePtr type = any_bool ? bool_type() : flag_type();
    return std::ranges::count(call.types, TypeId::Nullable, &Type::id) != 0 ? nullable_type(type) : type;
}

/// AND and OR in three-valued logic: one `decisive` argument settles a row, whatever NULLs it has.
Binder connective(uint8_t decisive) {
    return [decisive](const Call& call) -> BoundFunction {
        const TypePtr type = logic_result(call);
        return {type, [type, decisive](const Operands& in) {
                    Bytes settled;
                    Bytes nulls;
                    settled.append_zeros(in.rows);
                    nulls.append_zeros(in.rows);
                    for (const Operand& operand : in) {
                        const Buffer<uint8_t> truth = true_rows(*operand.column);
                        const bool nullable = operand.type().id == TypeId::Nullable;
                        for (size_t i = 0; i < in.rows; ++i) {
                            if (nullable && operand.column->data[operand.row(i)] != 0)
                                nulls[i] = 1;
                            else if (truth[operand.row(i)] == decisive)
                                settled[i] = 1;
                        }
                    }
                    Column out =
                        generate_integers(in.rows, bare_type(type), [&](size_t i) { return settled[i] == decisive; });
                    for (size_t i = 0; i < in.rows; ++i)
                        nulls[i] = static_cast<char>(nulls[i] & ~settled[i]);
                    return type->id == TypeId::Nullable ? with_nulls(std::move(out), std::move(nulls)) : out;
                }};
    };
}

Binder parity(uint8_t start) {
    return [start](const Call& call) -> BoundFunction {
        const TypePtr type = logic_result(call);
        return {type, [type, start](const Operands& in) {
                    Column out(type);
                    std::ranges::fill(out.extend<uint8_t>(in.rows), start);
                    for (const Operand& operand : in) {
                        const Buffer<uint8_t> truth = true_rows(*operand.column);
                        for (size_t i = 0; i < in.rows; ++i)
                            out.data[i] = static_cast<char>(out.data[i] ^ truth[operand.row(i)]);
                    }
                    return out;
                }};
    };
}

/// Works from the last branch to the first, so that the first true condition has the last word.
Column choose_branches(const Operands& in, const TypePtr& type, const ExprContext& context) {
    Column all(type);
    RowList chosen(in.rows);
    const auto offer = [&](const Operand& branch, const Operand* condition) {
        const size_t start = all.size();
        all.append(cast_column(*branch.column, type, context));
        const Buffer<uint8_t> truth = condition != nullptr ? true_rows(*condition->column) : Buffer<uint8_t>();
        for (size_t i = 0; i < in.rows; ++i)
            if (condition == nullptr || truth[condition->row(i)] != 0)
                chosen[i] = static_cast<uint32_t>(start + branch.row(i));
    };
    offer(in.back(), nullptr);
    for (size_t i = in.size() - 1; i > 0; i -= 2)
        offer(in[i - 1], &in[i - 2]);
    return take(all, chosen);
}

BoundFunction bind_multi_if(const Call& call) {
    call.require(call.size() % 2 == 1);
    std::vector<TypePtr> branches;
    for (size_t i = 0; i + 1 < call.size(); i += 2) {
        call.require(is_condition(call.types[i]));
        branches.push_back(call.types[i + 1]);
    }
    branches.push_back(call.types.back());
    const TypePtr type = common_type(branches);
    call.require(type != nullptr);
    // Here alone ClickHouse keeps the padding of a FixedString that becomes a String.
    for (const TypePtr& branch : branches)
        call.require(call.size() > 3 || bare_type(branch)->id != TypeId::FixedString ||
                     bare_type(type)->id != TypeId::String);
    return {type, [type, context = call.context](const Operands& in) { return choose_branches(in, type, context); }};
}

std::string argument_name(size_t i) {
    return " _" + std::to_string(i + 1);
}

BoundFunction bind_case(const Call& call) {
    std::string sql = "multiIf(";
    for (size_t i = 1; i + 1 < call.size(); i += 2)
        sql += "_1 =" + argument_name(i) + "," + argument_name(i + 1) + ",";
    return bind_formula(sql + (call.size() % 2 == 0 ? argument_name(call.size() - 1) : "NULL") + ")", call);
}

/// transform(x, [from...], [to...], default): the default may be left out for x itself.
BoundFunction bind_transform(const Call& call) {
    const std::string otherwise = call.size() == 4 ? "_4" : "_1";
    const std::string found = "indexOf(arrayMap(_0 -> _0 = _1, _2), 1)";
    call.require(call.constants[1] && call.constants[2] && call[0].id != TypeId::Nullable);
    return bind_formula("if(" + found + " > 0, _3[" + found + "], " + otherwise + ")", call);
}

BoundFunction bind_coalesce(const Call& call) {
    std::string sql;
    std::string last = "NULL";
    for (size_t i = 0; i < call.size(); ++i) {
        call.require(!is_semi_structured(call[i]));
        if (is_null_type(call[i]))
            continue;
        if (last != "NULL")
            sql.append("isNotNull(").append(last).append("), assumeNotNull(").append(last).append("),");
        last = argument_name(i);
        if (call[i].id != TypeId::Nullable)
            break;
    }
    return bind_formula(sql.empty() ? last : "multiIf(" + sql + last + ")", call);
}

BoundFunction bind_if_null(const Call& call) {
    call.require(!is_semi_structured(call[0]));
    if (is_null_type(call[0]))
        return bind_formula("_2", call);
    return bind_formula(call[0].id == TypeId::Nullable ? "if(isNull(_1), _2, assumeNotNull(_1))" : "_1", call);
}

Binder null_test(bool wanted) {
    return [wanted](const Call&) {
        return integer_function(flag_type(), [wanted](const Operands& in, size_t i) {
            return is_null_at(*in[0].column, in[0].row(i)) == wanted;
        });
    };
}

BoundFunction bind_assume_not_null(const Call& call) {
    call.require(!is_null_type(call[0]));
    const bool nullable = call[0].id == TypeId::Nullable;
    return {bare_type(call.types[0]),
            [nullable](const Operands& in) { return *(nullable ? in[0].child(0) : in[0]).full(); }};
}

BoundFunction bind_identity(const Call& call) {
    return {call.types[0], [](const Operands& in) { return *in[0].full(); }};
}

} // namespace

Functions conditional_functions() {
    constexpr unsigned branching = sees_nulls | plain_result | short_circuit;
    constexpr unsigned sees_all = sees_nulls | sees_low_cardinality;
    return {
        {"and", 2, any_number, connective(0), branching},
        {"or", 2, any_number, connective(1), branching},
        {"xor", 2, any_number, parity(0), plain_result},
        {"not", 1, 1, parity(1), any_case},
        {"if", 3, 3, bind_multi_if, branching | any_case},
        {"multiIf", 3, any_number, bind_multi_if, branching, {"caseWithoutExpression"}},
        {"caseWithExpression", 3, any_number, bind_case, sees_nulls | plain_result},
        {"transform", 3, 4, bind_transform, sees_nulls},
        {"coalesce", 0, any_number, bind_coalesce, sees_nulls | any_case},
        {"ifNull", 2, 2, bind_if_null, sees_nulls | any_case},
        {"nullIf", 2, 2, formula("if(_1 = _2, NULL, _1)"), sees_nulls | any_case},
        {"isNull", 1, 1, null_test(true), sees_all | any_case},
        {"isNotNull", 1, 1, null_test(false), sees_all},
        {"isZeroOrNull", 1, 1, formula("ifNull(_1 = 0, 1)"), sees_nulls},
        {"assumeNotNull", 1, 1, bind_assume_not_null, sees_nulls},
        {"materialize", 1, 1, [](const Call& call) { return injective(monotonic(bind_identity(call))); },
         sees_all | never_folded},
        {"identity", 1, 1, bind_identity, sees_all | never_folded},
        {"indexHint", 0, any_number, formula("1"), sees_all | never_folded},
        {"ignore", 0, any_number, formula("0"), sees_all | never_folded},
        {"toTypeName", 1, 1, [](const Call& call) { return constant_function(string_value(call[0].name)); }, sees_all},
    };
}

} // namespace parts
