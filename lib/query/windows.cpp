#include "lib/query/windows.h"

#include <algorithm>

namespace parts {

void collect_windows(const AstPtr& node, AstList& windows) {
    if (node->is_call("over") && !node->parameters.empty())
        windows.push_back(node);
    for (const AstPtr& argument : node->arguments)
        collect_windows(argument, windows);
}

AstList partition_keys(const Ast& window) {
    const auto first = window.arguments.begin() + 1;
    return {first, first + std::stol(window.parameters.front()->text)};
}

AstList first_window_sort(const AstList& windows) {
    // Windows go by the names of their terms, columns before calls. Of two that start alike, the longer is first.
    const auto rank = [](const AstPtr& window) {
        std::vector<std::pair<int, std::string>> terms;
        for (size_t i = 1; i < window->arguments.size(); ++i)
            terms.emplace_back(window->arguments[i]->kind == AstKind::identifier ? 0 : 1,
                               canonical_text(*window->arguments[i]));
        terms.emplace_back(2, "");
        return terms;
    };
    const AstList& first = (*std::ranges::min_element(windows, {}, rank))->arguments;
    return {first.begin() + 1, first.end()};
}

} // namespace parts
