#include "formats/base/quoting.h"
#include "lib/sql/grammar.h"

#include <algorithm>

namespace parts::grammar {
namespace {

/// The functions whose names ClickHouse takes in any letter case, and then writes this way.
// clang-format off
constexpr std::string_view caseless_functions[] = {
    "abs", "acos", "and", "any", "asin", "ascii", "atan", "avg", "bin", "CAST", "ceil", "char", "coalesce", "concat",
    "corr", "cos", "count", "CRC32", "DATE", "dateDiff", "dateName", "dateTrunc", "exists", "exp", "floor", "greatest", "hex",
    "if", "ifNull", "isNotNull", "isNull", "least", "left", "length", "locate", "log", "log10", "log2", "lower", "max",
    "min", "not", "now", "now64", "nullIf", "or", "pi", "position", "pow", "repeat", "reverse", "right", "round", "sign",
    "sin", "sqrt", "substring", "sum", "tan", "today", "trunc", "unhex", "upper",
};
// clang-format on

std::string in_usual_case(std::string_view name) {
    for (const std::string_view known : caseless_functions)
        if (equal_ignoring_case(name, known))
            return std::string(known);
    return std::string(name);
}

AstPtr cast_call(TokenCursor& in) {
    AstPtr value = expression(in);
    if (in.at("AS") && (in.at("AS", 2) || in.at(",", 2)) && in.accept("AS"))
        value = with_alias(value, in.take_name());
    AstPtr target;
    if (in.accept("AS")) {
        target = make_literal(LiteralKind::string, type(in));
    } else {
        in.expect(",");
        target = expression(in);
    }
    in.expect(")");
    return make_function("CAST", {value, target});
}

AstPtr extract_call(TokenCursor& in) {
    if (in.accept("EPOCH FROM"))
        return make_function("toUnixTimestamp", expressions_until(in, ")"));
    const std::string interval = interval_function(in.peek().text);
    if (interval.empty())
        in.fail_expecting("a unit of time");
    std::string unit = interval.substr(std::string_view("toInterval").size());
    if (unit == "Day" || unit == "Week")
        unit = unit == "Day" ? "DayOfMonth" : "ISOWeek";
    in.take();
    in.expect("FROM");
    return make_function("to" + unit, expressions_until(in, ")"));
}

AstPtr trim_call(TokenCursor& in) {
    std::string function = "trimBoth";
    if (in.accept("LEADING"))
        function = "trimLeft";
    else if (in.accept("TRAILING"))
        function = "trimRight";
    else if (!in.accept("BOTH"))
        return make_function(function, expressions_until(in, ")"));
    AstPtr characters = expression(in);
    in.expect("FROM");
    AstPtr text = expression(in);
    in.expect(")");
    return make_function(function, {text, characters});
}

AstPtr substring_call(TokenCursor& in) {
    AstList arguments{aliased_expression(in)};
    while (in.accept(",") || in.accept("FROM") || in.accept("FOR"))
        arguments.push_back(aliased_expression(in));
    in.expect(")");
    return make_function("substring", std::move(arguments));
}

/// dateAdd, dateSub and dateDiff, when a bare unit comes first.
AstPtr date_unit_call(TokenCursor& in, std::string_view verb) {
    const std::string interval = interval_function(in.take().text);
    in.expect(",");
    AstList arguments = expressions_until(in, ")");
    if (verb == "diff") {
        const std::string unit = to_lower_ascii(interval.substr(std::string_view("toInterval").size()));
        arguments.insert(arguments.begin(), make_literal(LiteralKind::string, unit));
        return make_function("dateDiff", std::move(arguments));
    }
    if (arguments.size() != 2)
        in.fail("expected a unit, a count and a date in the call before this place");
    return operator_call(verb == "add" ? "plus" : "minus", {arguments[1], make_function(interval, {arguments[0]})});
}

/// The calls that have a syntax of their own; null for any other. The opening parenthesis is already taken.
AstPtr special_call(TokenCursor& in, const std::string& name) {
    std::string word = to_lower_ascii(name);
    std::erase(word, '_');
    if (word == "cast")
        return cast_call(in);
    if (word == "extract" && in.at("FROM", 1))
        return extract_call(in);
    if (word == "trim")
        return trim_call(in);
    if (word == "ltrim" || word == "rtrim")
        return make_function(word == "ltrim" ? "trimLeft" : "trimRight", expressions_until(in, ")"));
    if (word == "substring")
        return substring_call(in);
    for (const std::string verb : {"add", "sub", "diff"}) {
        if (word != "date" + verb && word != "timestamp" + verb)
            continue;
        if (in.at(",", 1) && !interval_function(in.peek().text).empty() && (verb == "diff" || !in.at("INTERVAL", 2)))
            return date_unit_call(in, verb);
        if (verb != "diff")
            return make_function(verb == "add" ? "plus" : "minus", expressions_until(in, ")"));
    }
    return nullptr;
}

/// In `f(a, b -> a + b, xs)`, both names are the lambda's.
void gather_lambda_parameters(AstList& arguments) {
    const auto is_name = [](const AstPtr& node) { return node->kind == AstKind::identifier; };
    const auto lambda = std::ranges::find_if_not(arguments, is_name);
    if (lambda == arguments.begin() || lambda == arguments.end() || (*lambda)->kind != AstKind::lambda)
        return;
    Ast whole = **lambda;
    whole.parameters.insert(whole.parameters.begin(), arguments.begin(), lambda);
    *arguments.erase(arguments.begin(), lambda) = std::make_shared<const Ast>(std::move(whole));
}

} // namespace

AstPtr call(TokenCursor& in) {
    std::string name = in_usual_case(in.take().text);
    if (in.at("( SELECT") || in.at("( WITH"))
        return make_function(name, {operand(in)});
    in.expect("(");
    if (AstPtr special = special_call(in, name))
        return special;
    if (in.at("ALL") && !in.at(",", 1) && !in.at(")", 1) && in.at_name(1))
        in.take();
    bool distinct = in.accept("DISTINCT");
    AstList arguments = expressions_until(in, ")");
    gather_lambda_parameters(arguments);
    AstList parameters;
    if (in.accept("(")) {
        distinct = in.accept("DISTINCT");
        parameters = std::move(arguments);
        arguments = expressions_until(in, ")");
    }
    if (name == "count" && !distinct && arguments.size() == 1 && arguments[0]->kind == AstKind::asterisk)
        arguments.clear();
    if (name == "position" && arguments.size() == 1 && arguments[0]->is_call("in"))
        arguments = AstList{arguments[0]->arguments.rbegin(), arguments[0]->arguments.rend()};
    name += distinct ? "Distinct" : "";
    if (in.accept("FILTER ( WHERE")) {
        name += "If";
        arguments.push_back(expression(in));
        in.expect(")");
    }
    if (in.accept("RESPECT NULLS"))
        name += "_respect_nulls";
    in.accept("IGNORE NULLS");
    AstPtr function = make_function(std::move(name), std::move(arguments), std::move(parameters));
    return in.accept("OVER") ? window_call(in, function) : function;
}

} // namespace parts::grammar
