#include "formats/base/quoting.h"
#include "lib/sql/ast.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <double-conversion/double-conversion.h>

namespace parts {
namespace {

/// The shortest digits that read back the same, with a point so that they do not read as an integer.
std::string float_literal_text(const std::string& written) {
    using Converter = double_conversion::DoubleToStringConverter;
    static const Converter converter(Converter::EMIT_TRAILING_DECIMAL_POINT, "inf", "nan", 'e', -6, 21, 1, 1);
    std::array<char, 64> digits{};
    double_conversion::StringBuilder builder(digits.data(), digits.size());
    converter.ToShortest(std::strtod(written.c_str(), nullptr), &builder);
    return builder.Finalize();
}

std::string literal_sql(const Ast& node) {
    if (node.literal == LiteralKind::string)
        return quote(node.text);
    return node.literal == LiteralKind::floating ? float_literal_text(node.text) : node.text;
}

/// ClickHouse reads `(1, 2)` and `[1, 2]` as single literals.
bool is_collection_literal(const Ast& node) {
    if (!node.is_operator || node.arguments.empty() || (node.text != "tuple" && node.text != "array"))
        return false;
    if (node.text == "tuple" && node.arguments.size() == 1)
        return false;
    return std::ranges::all_of(node.arguments, [&](const AstPtr& item) {
        return item->kind == AstKind::literal || (item->text == node.text && is_collection_literal(*item));
    });
}

using AstWriter = void (*)(std::string&, const Ast&);

void write_ast_list(std::string& out, const AstList& items, std::string_view brackets, AstWriter write) {
    out += brackets.front();
    for (size_t i = 0; i < items.size(); ++i) {
        out += i == 0 ? "" : ", ";
        write(out, *items[i]);
    }
    out += brackets.back();
}

void write_call(std::string& out, const Ast& node, AstWriter write) {
    out += node.text;
    if (!node.parameters.empty())
        write_ast_list(out, node.parameters, "()", write);
    write_ast_list(out, node.arguments, "()", write);
}

void write_canonical(std::string& out, const Ast& node) {
    switch (node.kind) {
    case AstKind::literal: out += literal_sql(node); break;
    case AstKind::identifier:
    case AstKind::asterisk: out += node.text; break;
    case AstKind::subquery: out += '(' + node.text + ')'; break;
    case AstKind::lambda:
        out += "lambda(tuple";
        write_ast_list(out, node.parameters, "()", write_canonical);
        out += ", ";
        write_canonical(out, *node.arguments.front());
        out += ')';
        break;
    case AstKind::function:
        if (is_collection_literal(node))
            write_ast_list(out, node.arguments, node.text == "tuple" ? "()" : "[]", write_canonical);
        else
            write_call(out, node, write_canonical);
    }
}

std::string_view infix_spelling(const Ast& node) {
    static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
        {"plus", "+"},
        {"minus", "-"},
        {"multiply", "*"},
        {"divide", "/"},
        {"modulo", "%"},
        {"equals", "="},
        {"notEquals", "!="},
        {"less", "<"},
        {"greater", ">"},
        {"lessOrEquals", "<="},
        {"greaterOrEquals", ">="},
        {"isNotDistinctFrom", "<=>"},
        {"like", "LIKE"},
        {"notLike", "NOT LIKE"},
        {"ilike", "ILIKE"},
        {"notILike", "NOT ILIKE"},
        {"in", "IN"},
        {"notIn", "NOT IN"},
        {"globalIn", "GLOBAL IN"},
        {"globalNotIn", "GLOBAL NOT IN"},
        {"and", "AND"},
        {"or", "OR"},
    };
    if (node.is_operator)
        for (const auto& [name, spelling] : spellings)
            if (node.text == name)
                return spelling;
    return {};
}

void write_formatted(std::string& out, const Ast& node);

void write_aliased(std::string& out, const Ast& node) {
    write_formatted(out, node);
    if (!node.alias.empty())
        out += " AS " + quote_name_if_needed(node.alias);
}

void write_operand(std::string& out, const Ast& node) {
    const bool bracketed = node.text == "tuple" || node.text == "array";
    const bool unary = node.text == "not" || node.text == "negate" || node.text == "isNull" || node.text == "isNotNull";
    const bool subscript = node.text == "arrayElement" || node.text == "tupleElement";
    const bool compound = node.is_operator && !bracketed && (unary || subscript || !infix_spelling(node).empty());
    const bool enclosed = compound || !node.alias.empty();
    out += enclosed ? "(" : "";
    write_aliased(out, node);
    out += enclosed ? ")" : "";
}

void write_infix(std::string& out, const Ast& node, std::string_view spelling) {
    for (size_t i = 0; i < node.arguments.size(); ++i) {
        const Ast& operand = *node.arguments[i];
        if (i > 0)
            out.append(" ").append(spelling).append(" ");
        if (i > 0 && spelling.ends_with("IN") && operand.kind == AstKind::literal)
            write_ast_list(out, {node.arguments[i]}, "()", write_aliased);
        else
            write_operand(out, operand);
    }
}

void write_operator(std::string& out, const Ast& node) {
    const AstList& operands = node.arguments;
    if (const std::string_view spelling = infix_spelling(node); !spelling.empty()) {
        write_infix(out, node, spelling);
    } else if (node.text == "array" || (node.text == "tuple" && operands.size() > 1)) {
        write_ast_list(out, operands, node.text == "tuple" ? "()" : "[]", write_aliased);
    } else if (node.text == "not" || (node.text == "negate" && operands[0]->kind != AstKind::literal)) {
        out += node.text == "not" ? "NOT " : "-";
        write_operand(out, *operands[0]);
    } else if (node.text == "isNull" || node.text == "isNotNull") {
        write_operand(out, *operands[0]);
        out += node.text == "isNull" ? " IS NULL" : " IS NOT NULL";
    } else if (node.text == "arrayElement") {
        write_operand(out, *operands[0]);
        write_ast_list(out, {operands[1]}, "[]", write_aliased);
    } else if (node.text == "tupleElement" && operands[1]->literal == LiteralKind::integer) {
        write_operand(out, *operands[0]);
        out += '.' + operands[1]->text;
    } else {
        write_call(out, node, write_aliased);
    }
}

/// Each part of a dotted name is quoted alone, unless a part could not stand alone.
std::string identifier_sql(const std::string& name) {
    for (size_t begin = 0; begin <= name.size();) {
        const size_t end = std::min(name.find('.', begin), name.size());
        const std::string part = name.substr(begin, end - begin);
        if (part.empty() || quote_name_if_needed(part) != part)
            return quote(name, '`');
        begin = end + 1;
    }
    return name;
}

void write_formatted(std::string& out, const Ast& node) {
    if (node.kind == AstKind::identifier) {
        out += identifier_sql(node.text);
    } else if (node.kind == AstKind::lambda) {
        if (node.parameters.size() == 1)
            write_formatted(out, *node.parameters.front());
        else
            write_ast_list(out, node.parameters, "()", write_formatted);
        out += " -> ";
        write_operand(out, *node.arguments.front());
    } else if (node.kind != AstKind::function) {
        write_canonical(out, node);
    } else if (node.is_operator) {
        write_operator(out, node);
    } else {
        write_call(out, node, write_aliased);
    }
}

} // namespace

std::string canonical_text(const Ast& node) {
    std::string out;
    write_canonical(out, node);
    return out;
}

std::string formatted_text(const Ast& node) {
    std::string out;
    write_formatted(out, node);
    return out;
}

} // namespace parts
