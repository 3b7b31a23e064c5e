#include "lib/schema/expand_aliases.h"

#include "formats/base/error.h"

#include <algorithm>

namespace parts {
namespace {

class AliasExpander {
public:
    explicit AliasExpander(const AliasMap& aliases) : aliases_(aliases) {}

    AstPtr expand(const AstPtr& node, uint32_t depth) {
        if (++nodes_ > max_nodes || depth > max_expression_depth)
            throw Error::usage("an expression is too large once its aliases are expanded");
        const size_t outer_names = shadowed_.size();
        if (!node->alias.empty())
            shadowed_.push_back(node->alias);
        AstPtr result = node->kind == AstKind::identifier ? expand_name(node, depth) : expand_arguments(node, depth);
        shadowed_.resize(outer_names);
        return result->alias.empty() ? result : with_alias(result, {});
    }

private:
    static constexpr size_t max_nodes = 1'000'000;

    AstPtr expand_name(const AstPtr& node, uint32_t depth) {
        const auto found = aliases_.find(node->text);
        if (found == aliases_.end() || std::ranges::find(shadowed_, node->text) != shadowed_.end())
            return node;
        shadowed_.push_back(node->text);
        return expand(found->second, depth + 1);
    }

    AstPtr expand_arguments(const AstPtr& node, uint32_t depth) {
        if (node->kind == AstKind::lambda) {
            for (const AstPtr& parameter : node->parameters)
                shadowed_.push_back(parameter->text);
        }
        AstList arguments;
        for (const AstPtr& argument : node->arguments)
            arguments.push_back(expand(argument, depth + 1));
        return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
    }

    const AliasMap& aliases_;
    std::vector<std::string_view> shadowed_;
    size_t nodes_ = 0;
};

} // namespace

void collect_aliases(const AstPtr& node, AliasMap& aliases) {
    if (!node->alias.empty())
        aliases[node->alias] = node;
    for (const AstPtr& argument : node->arguments)
        collect_aliases(argument, aliases);
}

AstPtr expand_aliases(const AstPtr& node, const AliasMap& aliases) {
    return AliasExpander(aliases).expand(node, 0);
}

} // namespace parts
