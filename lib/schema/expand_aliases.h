#pragma once

#include "lib/sql/ast.h"

#include <unordered_map>

namespace parts {

using AliasMap = std::unordered_map<std::string, AstPtr>;

/// Adds every `expression AS name` inside `node`, replacing earlier entries of that name.
void collect_aliases(const AstPtr& node, AliasMap& aliases);

/// `node` with each identifier that names an alias replaced by its expression, and with no `AS` left. Inside its own
/// expression, an alias's name means the column. Throws a usage Error for a result of more than a million nodes.
AstPtr expand_aliases(const AstPtr& node, const AliasMap& aliases);

} // namespace parts
