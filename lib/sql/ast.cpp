#include "lib/sql/ast.h"

#include "formats/base/error.h"

#include <algorithm>
#include <unordered_set>

namespace parts {
namespace {

AstPtr with_measured_depth(Ast node) {
    node.depth = 1;
    uint64_t size = 1;
    for (const AstList* children : {&node.arguments, &node.parameters}) {
        for (const AstPtr& child : *children) {
            node.depth = std::max(node.depth, child->depth + 1);
            size += child->size;
        }
    }
    if (size > max_expression_size)
        throw Error::usage("the expression has more than 500,000 elements, where BETWEEN counts its subject twice",
                           "simplify the expression");
    node.size = static_cast<uint32_t>(size);
    if (node.depth > max_expression_depth)
        throw Error::usage("the expression nests deeper than " + std::to_string(max_expression_depth) + " levels",
                           "simplify the expression");
    return std::make_shared<const Ast>(std::move(node));
}

struct IdentifierCollector {
    std::vector<std::string> names;
    std::unordered_set<std::string_view> seen;
    std::vector<std::string_view> bound;

    void visit(const Ast& node) {
        if (node.kind == AstKind::identifier) {
            const std::string_view head = std::string_view(node.text).substr(0, node.text.find('.'));
            if (std::ranges::find(bound, head) == bound.end() && seen.insert(node.text).second)
                names.push_back(node.text);
            return;
        }
        if (node.kind == AstKind::asterisk)
            return;
        const size_t outer = bound.size();
        if (node.kind == AstKind::lambda)
            for (const AstPtr& parameter : node.parameters)
                bound.push_back(parameter->text);
        for (const AstPtr& argument : node.arguments)
            visit(*argument);
        bound.resize(outer);
    }
};

} // namespace

AstPtr make_literal(LiteralKind kind, std::string text) {
    return with_measured_depth({.kind = AstKind::literal, .literal = kind, .text = std::move(text)});
}

AstPtr make_identifier(std::string name) {
    return with_measured_depth({.kind = AstKind::identifier, .text = std::move(name)});
}

AstPtr make_function(std::string name, AstList arguments, AstList parameters) {
    return with_measured_depth({.kind = AstKind::function,
                                .text = std::move(name),
                                .arguments = std::move(arguments),
                                .parameters = std::move(parameters)});
}

AstPtr with_arguments(const Ast& node, AstList arguments) {
    Ast copy = node;
    copy.arguments = std::move(arguments);
    return with_measured_depth(std::move(copy));
}

AstPtr with_alias(const AstPtr& node, std::string alias) {
    if (node->alias == alias)
        return node;
    Ast copy = *node;
    copy.alias = std::move(alias);
    return std::make_shared<const Ast>(std::move(copy));
}

AstList tuple_elements(const AstPtr& node) {
    return node->is_call("tuple") ? node->arguments : AstList{node};
}

std::vector<std::string> identifiers_in(const Ast& node) {
    IdentifierCollector collector;
    collector.visit(node);
    return std::move(collector.names);
}

} // namespace parts
