#include "lib/sql/grammar.h"

#include <algorithm>
#include <map>

namespace parts::grammar {
namespace {

using NamedWindows = std::map<std::string, AstPtr>;

/// A window that extends a named one has that name as its second parameter, until the WINDOW clause is read.
AstPtr with_windows_resolved(TokenCursor& in, const AstPtr& node, const NamedWindows& named) {
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(with_windows_resolved(in, argument, named));
    if (!node->is_call("over") || node->parameters.size() < 2)
        return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
    const auto base = named.find(node->parameters.back()->text);
    if (base == named.end())
        in.fail("no WINDOW clause before this place defines " + node->parameters.back()->text);
    const AstList& base_keys = base->second->arguments;
    arguments.insert(arguments.begin() + 1, base_keys.begin() + 1, base_keys.end());
    return with_alias(make_function("over", std::move(arguments), base->second->parameters), node->alias);
}

} // namespace

AstPtr window_call(TokenCursor& in, AstPtr function) {
    const bool enclosed = in.accept("(");
    const bool extends = !enclosed || (in.at_name() && !in.at("PARTITION BY") && !in.at("ORDER BY") && !in.at("ROWS") &&
                                       !in.at("RANGE") && !in.at("GROUPS"));
    const AstPtr base = extends ? make_identifier(in.take_name()) : nullptr;
    AstList arguments{std::move(function)};
    const auto take_keys = [&](std::string_view clause) {
        for (bool more = enclosed && in.accept(clause); more; more = in.accept(","))
            arguments.push_back(order_item(in).expression);
    };
    take_keys("PARTITION BY");
    AstList parameters{make_literal(LiteralKind::integer, std::to_string(arguments.size() - 1))};
    take_keys("ORDER BY");
    if (base)
        parameters.push_back(base);
    // The frame does not bear on the read.
    while (enclosed && !in.accept(")")) {
        if (in.at_end())
            in.fail_expecting("')'");
        in.at("(") ? void(in.take_parenthesized()) : void(in.take());
    }
    return make_function("over", std::move(arguments), std::move(parameters));
}

std::function<AstPtr(const AstPtr&)> window_clause(TokenCursor& in) {
    NamedWindows named;
    for (bool more = in.accept("WINDOW"); more; more = in.accept(",")) {
        const std::string name = in.take_name();
        in.expect("AS");
        AstPtr window = with_windows_resolved(in, window_call(in, make_identifier(name)), named);
        named[name] = std::move(window);
    }
    return [&in, named = std::move(named)](const AstPtr& node) { return with_windows_resolved(in, node, named); };
}

} // namespace parts::grammar
